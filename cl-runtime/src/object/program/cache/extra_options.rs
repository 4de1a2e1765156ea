//! Whether PoCL has built a program with the extra options that the environment holds now.

use std::env;

use crate::object::Program;
use crate::object::program::dialect::Dialect;

/// False if the driver's report of a build shows other extra options than the environment has. PoCL
/// keeps the first that it has seen, and may have seen them in a build of another binding.
pub(super) fn had_current_options(program: &Program) -> bool {
    let context = program.context();
    if Dialect::of(context.order().faults()) != Some(Dialect::Pocl) {
        return true;
    }
    let extra = env::var("POCL_EXTRA_BUILD_FLAGS").unwrap_or_default();
    let given = program.0.options.for_driver(context);
    let expected = given.map(|given| format!("{} {extra}", given.to_string_lossy()));
    let reported = program.build_info(&context.devices()[0]).and_then(|it| it.build_options());
    matches!((expected, reported), (Ok(expected), Ok(reported))
        if telling_words(&expected) == telling_words(&reported))
}

/// The words that change the code and that PoCL reports, in the spelling that it is given them in.
fn telling_words(options: &str) -> Vec<String> {
    const RESPELT_OR_DROPPED: [&str; 6] =
        ["-g", "-debug", "-dwarf", "-cl-uniform", "-create-library", "-enable-link-options"];

    let options = options.replace("-fdenormal-fp-math=positive-zero", "-cl-denorms-are-zero");
    let mut words = Dialect::Pocl.split(options.trim());
    words.retain(|word| !RESPELT_OR_DROPPED.iter().any(|start| word.starts_with(start)));
    words
}
