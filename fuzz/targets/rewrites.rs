//! Any bytes as a source to rewrite, for a device on which each second condition holds.

#![no_main]

use cl_source::rewrite::{Answers, Shown, Source, Stop};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A source must not read this machine's files, which would make a run unrepeatable.
    if bytes.windows(7).any(|word| word == b"include") {
        return;
    }
    let (source, mut answers) =
        (Source::gather(bytes, "", &[], "/nowhere".as_ref()), Answers::default());
    let program = loop {
        match source.rewrite(&answers, [Shown::Accesses, Shown::Values, Shown::Calls][bytes.len() % 3]) {
            Err(Stop::Asks(probe)) => answers.learn(probe, "holds_0;holds_2;holds_4"),
            Err(Stop::Problem(_)) => return,
            Ok(program) => break program,
        }
    };
    for name in program.kernel_names() {
        program.kernel(name).expect("a kernel that is listed is there").ok();
    }
});
