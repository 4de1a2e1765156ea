//! A long run can be read while it goes on.

use std::io::{BufRead, BufReader};
use std::process::Child;

use cl_property_tests::tracing::{Tracer, resume, signal, until_waiting};
use cl_runtime::Profile;

use crate::trace::on_basic;

/// Waits until the tool prints a line with these words.
fn until_it_says(tool: &mut Child, words: &str) {
    let lines = BufReader::new(tool.stderr.as_mut().unwrap()).lines();
    assert!(lines.map(Result::unwrap).any(|line| line.contains(words)), "it never said {words}");
}

fn launches_so_far(tracer: &Tracer, file: &str) -> (u64, u64) {
    let profile = Profile::open(tracer.path(file)).unwrap();
    assert!(profile.warnings.iter().any(|it| it.contains("still running")));
    (profile.commands[0].count, profile.commands[0].times.timed)
}

#[test]
fn a_signal_writes_the_files_each_time_and_the_end_replaces_them() {
    let mut tracer = on_basic(&["--csv", "p-{pid}.csv"]).of("three-phases");
    let mut tool = tracer.spawn();
    for count in [3, 53, 753] {
        until_waiting(&mut tool);
        signal(libc::SIGURG, tool.id().into());
        until_it_says(&mut tool, "profile.json has the trace of");
        assert_eq!(launches_so_far(&tracer, "profile.json"), (count, count));
        resume(&mut tool);
    }
    let traced = tracer.outcome(tool);
    assert_eq!((traced.counts(), &traced.profile.warnings), ((0, 753, 753), &Vec::new()));
    assert_eq!(std::fs::read_dir(tracer.path("")).unwrap().count(), ["tmp", "json", "csv"].len());
}

#[test]
fn until_writes_the_files_while_the_program_goes_on() {
    let mut tracer = on_basic(&["--until", "4s"]).of("three-phases");
    let mut tool = tracer.spawn();
    until_waiting(&mut tool);
    until_it_says(&mut tool, "profile.json has the trace of 4.00 s");
    let so_far = Profile::open(tracer.path("profile.json")).unwrap();
    drop(tool.stdin.take());
    let traced = tracer.outcome(tool);
    assert_eq!((traced.status, &traced.profile.commands), (0, &so_far.commands));
}

#[test]
fn without_files_a_signal_prints_what_a_hung_program_waits_for() {
    let mut tracer = Tracer::new(&[]);
    tracer.command = cl_property_tests::programs::clprobe(&["trace", "--"]);
    let piped = std::process::Stdio::piped;
    tracer.command.env("POCL_DEVICES", "pthread").stdout(piped()).stderr(piped());
    let mut tool = tracer.of("wait-for-ever").spawn();
    let (program, _) = until_waiting(&mut tool);
    std::thread::sleep(std::time::Duration::from_millis(500));
    signal(libc::SIGURG, tool.id().into());
    until_it_says(&mut tool, "it waited for a user event that was made at");
    assert!(tool.try_wait().unwrap().is_none());
    signal(libc::SIGKILL, program.into());
    assert_eq!(tool.wait_with_output().unwrap().status.code(), Some(137));
}
