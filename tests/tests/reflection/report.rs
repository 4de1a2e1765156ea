use cl_property_tests::recording::{NVIDIA, Recording};
use cl_runtime::Report;
use cl_runtime::report::PlatformReport;
use serde_json::json;

use crate::recordings::read;

fn report_of(recording: Recording) -> Report {
    let mut platform = PlatformReport::default();
    platform.properties = read(recording);
    let mut device = platform.properties.clone();
    platform.properties.retain(|key, _| key.starts_with("CL_PLATFORM_"));
    device.retain(|key, _| !key.starts_with("CL_PLATFORM_"));
    platform.devices.push(device);
    let mut report = Report::default();
    report.platforms.push(platform);
    report
}

fn without_alignment(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn people_get_sections_keys_and_units() {
    let lines = without_alignment(&report_of(Recording::parse(NVIDIA)).to_string());
    let mut rest = lines.iter();
    for expected in [
        "Platform 0: NVIDIA CUDA",
        "CL_PLATFORM_SEMAPHORE_TYPES_KHR <error: CL_INVALID_VALUE>",
        "Device 0.0: NVIDIA H200",
        "CL_DEVICE_VENDOR_ID 0x10de",
        "Compute",
        "CL_DEVICE_MAX_CLOCK_FREQUENCY 1980 MHz",
        "CL_DEVICE_MAX_WORK_ITEM_SIZES 1024, 1024, 64",
        "Memory",
        "CL_DEVICE_GLOBAL_MEM_SIZE 139.80 GiB (150109880320 bytes)",
        "CL_DEVICE_LOCAL_MEM_SIZE 48 KiB",
        "NVIDIA",
    ] {
        assert!(rest.any(|line| line == expected), "{expected} is missing or out of order");
    }
    assert!(!lines.iter().any(|line| line == "AMD" || line == "Other"));
}

#[test]
fn a_saved_report_reads_the_same() {
    let report = report_of(Recording::parse(NVIDIA));
    let loaded: Report = serde_json::from_value(json!(report)).unwrap();
    assert_eq!(loaded, report);
    assert_eq!(json!(loaded).to_string(), json!(report).to_string());
    let sorted_lines = |report: &Report| {
        let mut lines = without_alignment(&report.to_string());
        lines.sort();
        lines
    };
    assert_eq!(sorted_lines(&loaded), sorted_lines(&report));
}

#[test]
fn a_drivers_control_characters_are_escaped() {
    let name = "a\x1b[2J\nCL_FAKE: 1\u{9b}\u{202e}";
    let mut report = report_of(Recording::parse(NVIDIA).with("CL_DEVICE_NAME", name));
    report.problems.push(name.to_owned());
    for text in [report.to_string(), report.raw().to_string()] {
        assert!(text.contains(r"a\u{1b}[2J\nCL_FAKE: 1\u{9b}\u{202e}"));
        assert!(!text.contains(['\x1b', '\u{9b}', '\u{202e}']) && !text.contains("\nCL_FAKE"));
    }
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let error = serde_json::from_str::<Report>(r#"{"format": 2, "host": []}"#).unwrap_err();
    assert!(error.to_string().starts_with("format 2 is newer than this release"), "{error}");
}
