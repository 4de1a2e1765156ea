//! Each way in which a driver misbehaves in a query or an enumeration, through the real loader.

use cl_property_tests::programs::stdout_of;
use cl_property_tests::recording::CLOVER;
use cl_runtime::types::Partition;
use cl_runtime::{Device, Error};
use serde_json::{Value, json};

use crate::installation::{Fake, Installation};

const NAME: &str = "CL_DEVICE_NAME";

fn report(fake: Fake) -> Value {
    Installation::of(fake).run(&["info", "--json"]).is(0, &[]).json()
}

#[track_caller]
fn device(fake: Fake) -> Value {
    let mut report = report(fake);
    assert_eq!(report["problems"], json!([]));
    report["platforms"][0]["devices"][0].take()
}

#[track_caller]
fn value(key: &str, bytes: impl AsRef<[u8]>, fault: &str) -> Value {
    device(Fake::new().reply(key, bytes).fault(key, fault))["properties"][key].take()
}

#[test]
fn strings_are_cut_at_the_nul_and_trimmed() {
    assert_eq!(value(NAME, b"  Card  \0\0garbage", ""), "Card");
    let mut versioned = [b'#'; 68];
    versioned[..11].copy_from_slice(b"\0\0\x40\0cl_ab \0");
    assert_eq!(
        value("CL_DEVICE_EXTENSIONS_WITH_VERSION", versioned, ""),
        json!([{ "name": "cl_ab", "version": "1.0.0" }])
    );
}

#[test]
fn a_string_without_a_nul_or_outside_utf_8_is_kept() {
    assert_eq!(value(NAME, b"Ca\xffrd", ""), "Ca\u{fffd}rd");
}

#[test]
fn a_build_log_keeps_its_text_after_a_nul() {
    let installation =
        Installation::of(Fake::new().reply("CL_PROGRAM_BUILD_LOG", b"first\n\0second\x1b[2J\0"));
    let source = installation.path("k.cl");
    std::fs::write(&source, "").unwrap();
    installation
        .run(&["kernels", source.to_str().unwrap()])
        .is(1, &["  first\n", "second\\u{1b}[2J"]);
}

#[test]
fn a_long_value_arrives_whole_however_its_size_is_told() {
    let long = "x".repeat(20_000);
    for fault in ["", "size_fails", "size_zero", "cut", "tail"] {
        assert_eq!(value(NAME, format!("{long}\0"), fault), long, "{fault}");
        assert_eq!(value(NAME, "Short\0", fault), "Short", "{fault}");
    }
    let sizes: Vec<u8> = (0..2000u64).flat_map(u64::to_ne_bytes).collect();
    assert_eq!(
        value("CL_DEVICE_MAX_WORK_ITEM_SIZES", sizes, "cut"),
        json!((0..2000).collect::<Vec<_>>())
    );
}

#[test]
fn odd_versions_are_kept_and_each_device_is_judged_by_its_own() {
    for version in ["", "vendor-1.5.0-RC1 (Name)"] {
        let device = device(Fake::new().reply("CL_DEVICE_VERSION", format!("{version}\0")));
        assert_eq!(device["properties"]["CL_DEVICE_VERSION"], version);
        assert_eq!(device["properties"]["CL_DEVICE_NUMERIC_VERSION"], "3.0.0");
    }
    let old = Fake::new()
        .reply("CL_DEVICE_VERSION", "OpenCL 1.2\0")
        .fault("CL_DEVICE_SVM_CAPABILITIES", "crash");
    assert_eq!(device(old)["properties"]["CL_DEVICE_SVM_CAPABILITIES"], Value::Null);
}

#[test]
fn an_extension_is_matched_as_a_whole_token() {
    let fake = Fake::new().reply("CL_DEVICE_EXTENSIONS", "cl_nv_device_attribute_query_2\0");
    assert_eq!(
        device(fake.fault("CL_DEVICE_WARP_SIZE_NV", "crash"))["properties"]["CL_DEVICE_WARP_SIZE_NV"],
        Value::Null
    );
}

#[test]
fn a_bitfield_of_four_bytes_is_its_value() {
    assert_eq!(
        value("CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES", 1u32.to_ne_bytes(), ""),
        json!(["CL_DEVICE_QUEUE_SUPPORTED"])
    );
}

#[test]
fn a_short_or_refused_empty_array_is_empty() {
    assert_eq!(value("CL_DEVICE_PARTITION_PROPERTIES", [0; 4], ""), json!([]));
    assert_eq!(value("CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION", [], "fetch_fails"), json!([]));
}

#[test]
fn a_failed_query_is_an_error_on_its_entry_alone() {
    let device = device(
        Fake::new().refuse(NAME, -30).fault(NAME, "size_max").refuse("CL_DEVICE_VENDOR", -9999),
    );
    assert_eq!(device["errors"][NAME], "CL_INVALID_VALUE");
    assert!(device["errors"]["CL_DEVICE_VENDOR"].as_str().unwrap().contains("-9999"));
    assert_eq!(device["errors"]["CL_DEVICE_SEMAPHORE_TYPES_KHR"], "CL_INVALID_VALUE");
    assert_eq!(device["properties"]["CL_DEVICE_MAX_COMPUTE_UNITS"], 132);
}

#[test]
fn unknown_bits_and_constants_are_kept() {
    let types = json!(["CL_DEVICE_TYPE_CPU", "CL_DEVICE_TYPE_GPU", "0x100"]);
    assert_eq!(value("CL_DEVICE_TYPE", 0x106u64.to_ne_bytes(), ""), types);
    assert_eq!(value("CL_DEVICE_LOCAL_MEM_TYPE", 0x77u32.to_ne_bytes(), ""), "0x77");
}

#[test]
fn a_healthy_driver_is_started_once_and_a_slow_query_is_asked_once() {
    let installation = Installation::of(Fake::new());
    installation.run(&[]).is(0, &["NVIDIA H200"]);
    for place in ["load", "CL_DEVICE_MAX_CLOCK_FREQUENCY", NAME, "CL_DEVICE_EXTENSIONS"] {
        assert_eq!(installation.log(place).len(), 1, "{place}");
    }
    assert_eq!(installation.log("context"), [0; 0]);
}

#[test]
fn no_driver_and_no_device_are_empty_lists() {
    assert_eq!(report(Fake::new().fault("platforms", "none"))["platforms"], json!([]));
    for fault in ["none", "unwritten"] {
        let report = report(Fake::new().fault("devices", fault));
        assert_eq!(
            (&report["platforms"][0]["devices"], &report["problems"]),
            (&json!([]), &json!([]))
        );
    }
}

#[test]
fn devices_are_found_when_the_type_all_is_rejected() {
    let report = report(Fake::new().fault("devices", "reject_all"));
    assert_eq!(report["platforms"][0]["devices"].as_array().unwrap().len(), 1);
}

#[test]
fn a_handle_in_a_reply_is_shown_and_not_followed() {
    assert_eq!(value("CL_DEVICE_PLATFORM", 8usize.to_ne_bytes(), ""), "0x8");
}

/// Runs this test again in a process whose only driver is `fake`. True in that process.
fn is_rerun_on(fake: impl FnOnce() -> Fake) -> bool {
    if std::env::var_os("ON_A_FAKE_DRIVER").is_some() {
        return true;
    }
    let (installation, thread) = (Installation::of(fake()), std::thread::current());
    let mut this = std::process::Command::new(std::env::current_exe().unwrap());
    this.args(["--exact", thread.name().unwrap()]).env("ON_A_FAKE_DRIVER", "1");
    assert!(stdout_of(installation.apply(&mut this)).contains("1 passed"));
    false
}

#[test]
fn threads_that_enumerate_at_once_all_find_the_device() {
    if is_rerun_on(|| Fake::new().fault("devices", "one_thread")) {
        let threads = [(); 4].map(|()| std::thread::spawn(|| Device::all().unwrap().len()));
        assert_eq!(threads.map(|thread| thread.join().unwrap()), [1; 4]);
    }
}

#[test]
fn a_call_newer_than_the_device_is_not_made() {
    if is_rerun_on(|| Fake(CLOVER.to_owned())) {
        let device = Device::all().unwrap().remove(0);
        assert!(matches!(device.partition(&Partition::Equally(1)), Err(Error::Unsupported { .. })));
        let queue = cl_runtime::Queue::new(&cl_runtime::Context::new(&device).unwrap(), &device);
        assert!(matches!(queue, Err(Error::Call { function: "clCreateCommandQueue", .. })));
    }
}

#[test]
fn no_query_that_has_a_value_is_asked_twice() {
    let installation = Installation::of(Fake::new());
    let report = installation.run(&["--json"]).is(0, &[]).json();
    let values = report["platforms"][0]["devices"][0]["properties"].as_object().unwrap();
    assert!(values.len() > 100);
    let repeated = values.keys().filter(|key| installation.log(key).len() != 1);
    assert_eq!(repeated.collect::<Vec<_>>(), [] as [&str; 0]);
}
