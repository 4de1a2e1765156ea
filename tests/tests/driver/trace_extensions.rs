//! `clprobe trace` of commands that go through an extension's own functions.

use std::time::Duration;

use cl_property_tests::skip;

use crate::faults::*;
use crate::trace::{RECORD_ALL, Target, assert_prints_its_rows, on_each_device_without};

fn with_extension(name: &str, faults: &[Fault], test: impl Fn(&Target)) {
    on_each_device_without(faults, |target| {
        if target.device.extensions().unwrap().iter().any(|extension| extension == name) {
            test(target);
        } else {
            skip(format_args!("{:?} lacks {name}", target.device));
        }
    });
}

#[test]
fn each_run_of_a_command_buffer_is_timed_and_the_program_sees_no_difference() {
    with_extension("cl_khr_command_buffer", &[], |target| {
        let traced = target.trace("command-buffers");
        assert_eq!(traced.stdout, target.untraced("command-buffers"));
        let (row, runs) =
            (traced.row("command buffer"), traced.stdout.matches("enqueue 0").count());
        assert_eq!([row.count, row.times.timed], [runs as u64; 2], "{}", traced.stderr);
        assert_eq!(traced.profile.warnings, [""; 0]);
    });
}

#[test]
fn a_command_buffers_time_is_that_of_its_kernels_and_not_of_its_wait() {
    with_extension("cl_khr_command_buffer", &[GATES_DEADLOCK], |target| {
        let traced = target.trace("gated-command-buffer");
        let after_the_gate = Duration::from_nanos(traced.stdout.trim().parse().unwrap());
        // No processor takes ten million dependent steps in a millisecond.
        let possible = Duration::from_millis(1)..after_the_gate + Duration::from_millis(1);
        assert!(possible.contains(&traced.row("command buffer").times.total), "{}", traced.stderr);
    });
}

#[test]
fn usm_commands_are_recorded_with_their_sizes() {
    with_extension("cl_intel_unified_shared_memory", &[], |target| {
        let tracer = |lookup| target.tracer(RECORD_ALL).env("LOOKUP", lookup).of("usm");
        let profile = assert_prints_its_rows(tracer("by platform"));
        let timed =
            |name| profile.commands.iter().find(|row| row.name == name).unwrap().times.timed;
        assert_eq!(timed("copy usm"), 3);
        // Only Intel's own driver is found by the names' ending. On others this enqueues nothing.
        assert_prints_its_rows(tracer("old"));
    });
}
