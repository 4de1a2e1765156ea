use cl_property_tests::recording::{CLOVER, NVIDIA, Recording};
use cl_runtime::{ClProperties, Entry, Properties, Status, info};

use crate::every_query::EveryQuery;

pub fn device(version: &str, extensions: &str) -> Recording {
    Recording::default().with("CL_DEVICE_VERSION", version).with("CL_DEVICE_EXTENSIONS", extensions)
}

/// The entry's kind, and whether the driver was asked.
pub fn outcome(source: Recording, key: &str) -> (&'static str, bool) {
    let source = EveryQuery(source);
    let kind = match source.properties().entry(key).unwrap() {
        Entry::Value(_) => "value",
        Entry::Unsupported => "unsupported",
        Entry::Error(_) => "error",
    };
    (kind, source.0.times_asked(key) > 0)
}

#[test]
fn a_query_that_is_not_promised_is_not_asked() {
    let source = device("OpenCL 1.2 x", "").with("CL_DEVICE_MAX_PIPE_ARGS", [1, 0, 0, 0]);
    assert_eq!(outcome(source, "CL_DEVICE_MAX_PIPE_ARGS"), ("unsupported", false));
}

#[test]
fn a_minor_version_counts() {
    let key = "CL_DEVICE_HOST_UNIFIED_MEMORY";
    assert_eq!(outcome(device("OpenCL 1.0", ""), key), ("unsupported", false));
    assert_eq!(outcome(device("OpenCL 1.1", ""), key), ("error", true));
}

#[test]
fn a_promised_or_universal_query_that_is_refused_is_an_error() {
    assert_eq!(outcome(device("OpenCL 2.0 x", ""), "CL_DEVICE_MAX_PIPE_ARGS"), ("error", true));
    assert_eq!(outcome(Recording::default(), "CL_DEVICE_NAME"), ("error", true));
}

#[test]
fn without_a_usable_string_the_driver_is_asked() {
    for source in [device("", ""), device("vendor-1.5.0-RC1 (Name)", ""), Recording::default()] {
        let key = "CL_DEVICE_MAX_PIPE_ARGS";
        assert_eq!(outcome(source.clone(), key), ("unsupported", true));
        assert_eq!(outcome(source.clone().with(key, [1, 0, 0, 0]), key), ("value", true));
        assert_eq!(outcome(source.refusing(key, Status::OUT_OF_RESOURCES), key), ("error", true));
    }
    // Only the string that matters counts.
    assert_eq!(outcome(device("", ""), "CL_DEVICE_WARP_SIZE_NV"), ("unsupported", false));
}

#[test]
fn any_spelling_promises_the_query() {
    for (version, extensions, key) in [
        ("OpenCL 1.2", "cl_khr_il_program", "CL_DEVICE_IL_VERSION"),
        ("OpenCL 3.1", "", "CL_DEVICE_UUID_KHR"),
        ("OpenCL 1.1", "cl_khr_fp64", "CL_DEVICE_DOUBLE_FP_CONFIG"),
        ("OpenCL 1.0", "", "CL_DEVICE_QUEUE_ON_HOST_PROPERTIES"),
        ("OpenCL 3.0", "", "CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE"),
    ] {
        assert_eq!(outcome(device(version, extensions), key), ("error", true), "{key}");
    }
}

#[test]
fn extensions_match_as_whole_tokens() {
    let source = device("OpenCL 3.0", "cl_khr_spirv_queries cl_khr_command_buffer_multi_device");
    assert_eq!(outcome(source.clone(), "CL_DEVICE_SPIR_VERSIONS"), ("unsupported", false));
    assert_eq!(
        outcome(source, "CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR"),
        ("unsupported", false)
    );
}

#[test]
fn a_device_is_judged_by_its_own_version_and_not_its_platforms() {
    let source = device("OpenCL 1.2", "").with("CL_PLATFORM_VERSION", "OpenCL 2.1");
    assert_eq!(outcome(source.clone(), "CL_DEVICE_MAX_NUM_SUB_GROUPS"), ("unsupported", false));
    assert_eq!(outcome(source, "CL_PLATFORM_HOST_TIMER_RESOLUTION"), ("error", true));
}

#[test]
fn a_query_that_does_not_apply_is_unsupported() {
    let host_queue = Recording::default().refusing("CL_QUEUE_SIZE", Status::INVALID_COMMAND_QUEUE);
    assert_eq!(outcome(host_queue, "CL_QUEUE_SIZE"), ("unsupported", true));
}

#[test]
fn no_answered_query_is_asked_twice() {
    for table in [NVIDIA, CLOVER] {
        let source = EveryQuery(Recording::parse(table));
        let map = source.properties();
        assert!(map.values().count() >= 50);
        for query in info::all().filter(|query| map.get(query.key).is_some()) {
            assert_eq!(source.0.times_asked(query.key), 1, "{}", query.key);
        }
    }
}

#[derive(ClProperties, Debug, PartialEq)]
struct Warp(#[cl_property("CL_DEVICE_WARP_SIZE_NV")] Option<u32>);

#[test]
fn a_snapshots_option_is_none_exactly_when_the_query_is_unsupported() {
    assert_eq!(Warp::query(&Recording::parse(NVIDIA)), Ok(Warp(Some(32))));
    assert_eq!(Warp::query(&Recording::parse(CLOVER)), Ok(Warp(None)));
    assert_eq!(Warp::query(&Recording::default()), Ok(Warp(None)));
    let refused =
        Recording::parse(NVIDIA).refusing("CL_DEVICE_WARP_SIZE_NV", Status::INVALID_VALUE);
    assert_eq!(Warp::query(&refused).unwrap_err().status(), Some(Status::INVALID_VALUE));
}
