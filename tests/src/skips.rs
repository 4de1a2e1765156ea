//! Tests that check nothing on some device or machine, and which of those `./dev test` accepts.

use std::fmt::Display;
use std::io::Write;

/// The skips on the default driver, PoCL 3.1: the start of a test's name, and words of its reason.
/// Each test with a reason about the basic device runs on the pthread device.
const ACCEPTED: &[(&str, &str)] = &[
    ("", r#"on Device("basic"#),
    ("bindings::adoption::adopting_and_dropping_each_kind", "CL_DEVICE_PIPE_SUPPORT"),
    ("bindings::adoption::adopting_and_dropping_each_kind", "PARTITION_EQUALLY, which basic"),
    ("capture::global_variables", "CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE"),
    ("capture::indirect_access", "cl_intel_unified_shared_memory"),
    ("capture::spirv_is_saved", "CL_DEVICE_IL_VERSION"),
    ("capture::what_cannot_be_captured", "CL_DEVICE_PIPE_SUPPORT"),
    ("images::a_kernel_reads_a_depth_image", "cl_khr_depth_images"),
    ("images::a_plane_of_a_buffer", "CL_DEVICE_IMAGE_PITCH_ALIGNMENT"),
    ("lines::local_memory_is_counted", "generic pointers"),
    ("objects::a_healthy_object_of_each_kind", "CL_DEVICE_PIPE_SUPPORT"),
    ("objects::a_pipe_carries_packets", "CL_DEVICE_PIPE_SUPPORT"),
    ("objects::a_sub_device_keeps_its_parent", "PARTITION_EQUALLY, which basic"),
    ("objects::queries_that_do_not_apply", "clGetKernelSubGroupInfo"),
    ("objects::sub_group_queries", "clGetKernelSubGroupInfo"),
    ("outputs::an_output_may_be_a_bind_mount", "may not mount"),
    ("programs::spirv_runs", "CL_DEVICE_IL_VERSION"),
    ("replay::cuda_", "an NVIDIA GPU"),
    ("trace_extensions::usm_commands", "cl_intel_unified_shared_memory"),
    ("trace_processes::a_child_that_changed_its_user", "only root"),
    ("typed::arguments::a_pipe", "CL_DEVICE_PIPE_SUPPORT"),
    ("typed::sources::oclgrind_quotes", "only Oclgrind"),
    ("typedefs::types::atomics_and_the_packets_of_a_pipe", "CL_DEVICE_PIPE_SUPPORT"),
];

/// Says why a test checks nothing here. With `ON_DEFAULT_DRIVER` set, the test fails unless it is
/// on the list.
#[track_caller]
pub fn skip(reason: impl Display) {
    let (thread, reason) = (std::thread::current(), reason.to_string());
    let test = thread.name().unwrap_or("a test");
    let is_strict = std::env::var_os("ON_DEFAULT_DRIVER").is_some();
    assert!(!is_strict || is_accepted(test, &reason), "a skip that {} lacks: {reason}", file!());
    // Past the harness, which hides a passing test's output.
    std::io::stderr().write_all(format!("skipped {test}: {reason}\n").as_bytes()).unwrap();
}

fn is_accepted(test: &str, reason: &str) -> bool {
    ACCEPTED.iter().any(|(name, words)| test.starts_with(name) && reason.contains(words))
}

#[test]
fn a_skip_that_is_not_listed_fails_only_on_the_default_driver() {
    const NAME: &str = "skips::a_skip_that_is_not_listed_fails_only_on_the_default_driver";
    if let Ok(reason) = std::env::var("REASON") {
        return skip(reason);
    }
    let passes = |reason, variable| {
        let mut test = std::process::Command::new(std::env::current_exe().unwrap());
        test.args(["--exact", NAME]).env_remove("ON_DEFAULT_DRIVER").env(variable, "1");
        test.env("REASON", reason).output().unwrap().status.success()
    };
    assert!(passes(r#"on Device("basic"), it hangs"#, "ON_DEFAULT_DRIVER"));
    assert!(!passes(r#"on Device("pthread"), it hangs"#, "ON_DEFAULT_DRIVER"));
    assert!(!passes("it needs CL_DEVICE_PIPE_SUPPORT", "ON_DEFAULT_DRIVER"));
    assert!(passes("it needs CL_DEVICE_PIPE_SUPPORT", "ON_ANOTHER_DRIVER"));
}
