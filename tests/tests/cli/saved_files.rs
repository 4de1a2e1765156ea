//! The commands that read a saved report or profile. None needs a driver.

use std::fs;

use cl_property_tests::programs::{as_people_save_it, workspace};
use serde_json::{Value, json};

use crate::{Ran, clprobe};

const NVIDIA: &str = "report-nvidia.json";
const POCL: &str = "report-pocl.json";
const PROFILE: &str = "profile.json";
const TRACE: &str = "trace.json";

pub fn saved(name: &str) -> String {
    fs::read_to_string(workspace().join("tests/data").join(name)).unwrap()
}

/// Runs it with a file of these contents in the place of `FILE`.
#[track_caller]
pub fn with_file(contents: impl AsRef<[u8]>, args: &[&str]) -> Ran {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, contents).unwrap();
    clprobe(
        &args
            .iter()
            .map(|arg| if *arg == "FILE" { file.path().to_str().unwrap() } else { arg })
            .collect::<Vec<_>>(),
    )
}

pub fn edited(name: &str, edit: impl FnOnce(&mut Value)) -> String {
    let mut file = serde_json::from_str(&saved(name)).unwrap();
    edit(&mut file);
    file.to_string()
}

/// Takes out the fields that `old` lacks.
fn as_far_as(new: &mut Value, old: &Value) {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            new.retain(|key, value| old.get(key).inspect(|old| as_far_as(value, old)).is_some())
        }
        (Value::Array(new), Value::Array(old)) => {
            new.iter_mut().zip(old).for_each(|(new, old)| as_far_as(new, old))
        }
        _ => {}
    }
}

#[test]
fn files_of_format_1_open_and_write_back_whole_however_they_were_saved() {
    for name in [NVIDIA, POCL, PROFILE, TRACE, "trace-timed.json"] {
        for bytes in as_people_save_it(&saved(name)) {
            let mut written = with_file(bytes, &["show", "FILE", "--json"]).is(0, &[]).stdout;
            if name == PROFILE {
                let mut profile = serde_json::from_str(&written).unwrap();
                as_far_as(&mut profile, &serde_json::from_str(&saved(name)).unwrap());
                written = format!("{profile}\n");
            }
            assert_eq!(written, saved(name));
        }
        clprobe(&["diff", name, name]).is(0, &[]);
    }
}

#[test]
fn a_bad_file_gets_a_message_that_says_how() {
    let report = saved(POCL);
    let nested = edited(POCL, |file| {
        file["host"]["deep"] = (0..200).fold(json!(0), |inner, _| json!([inner]))
    });
    for (contents, problem) in [
        (&report[..5000], "it is cut off"),
        (&report.replace("\"format\": 1", "\"format\": 2"), "format 2 is newer"),
        (&saved(PROFILE), "it is a profile, not a device report"),
        ("Number of platforms 1\n", "neither a report nor a profile"),
        (&nested, "deeper than the limit of 128"),
    ] {
        assert_eq!(with_file(contents, &["list", "--from", "FILE"]).is(2, &[problem]).stdout, "");
    }
    clprobe(&["diff", POCL, PROFILE]).is(2, &["it is a profile, not a device report"]);
    #[cfg(unix)]
    clprobe(&["show", "/dev/zero"]).is(2, &["limit of 256 MiB"]);
}

#[test]
fn show_narrows_a_report_and_keeps_the_devices_numbers() {
    let shown =
        clprobe(&["show", NVIDIA, "--raw", "-d", "gpu", "warp", "*_compute_units"]).is(0, &[]);
    assert_eq!(
        shown.stdout,
        "# device 1.0\nCL_DEVICE_MAX_COMPUTE_UNITS: 132\nCL_DEVICE_WARP_SIZE_NV: 32\n"
    );
    clprobe(&["show", NVIDIA, "local_mem_size"]).is(0, &["Device 1.0: NVIDIA H100", "48 KiB"]);
    let json = clprobe(&["show", NVIDIA, "--json", "-d", "1.0", "warp"]).json();
    assert_eq!(
        json["platforms"][0]["devices"][0]["properties"],
        json!({ "CL_DEVICE_WARP_SIZE_NV": 32 })
    );
    clprobe(&["show", NVIDIA, "nonsense"]).is(1, &["no key matches"]);
    clprobe(&["show", NVIDIA, "-d", "radeon"]).is(1, &["no device fits", "1.0 NVIDIA H100"]);
}

#[test]
fn show_gives_a_profile_in_each_form() {
    for (flag, part) in [
        ("--csv", "total_us"),
        ("--raw", "table=commands"),
        ("--html", "<canvas"),
        ("--timeline", "traceEvents"),
    ] {
        clprobe(&["show", PROFILE, flag, "--unit", "us"]).is(0, &[part, "diffuse"]);
    }
    clprobe(&["show", PROFILE]).is(0, &["solve/step", "median"]);
    clprobe(&["show", POCL, "--csv"]).is(2, &["for a profile"]);
}

#[test]
fn list_has_a_line_for_each_device() {
    let listing = clprobe(&["list", "--from", NVIDIA]).is(0, &[]).stdout;
    let gpu: Vec<_> = listing
        .lines()
        .nth(2)
        .unwrap()
        .split("  ")
        .map(str::trim)
        .filter(|cell| !cell.is_empty())
        .collect();
    assert_eq!(gpu[..6], ["1.0", "NVIDIA H100 80GB HBM3", "gpu", "132", "79.2 GiB", "3.0"]);
    assert_eq!(
        clprobe(&["list", "--from", POCL, "-d", "gpu", "--json"]).is(1, &[]).json(),
        json!([])
    );
}

#[test]
fn get_prints_one_bare_value() {
    let get = |args: &[&str]| clprobe(&[&["get", "--from", NVIDIA], args].concat());
    for (key, value) in [
        ("Max-Compute-Units", "132\n"),
        ("cl_device_name", "NVIDIA H100 80GB HBM3\n"),
        ("max_work_item_sizes", "1024\n1024\n64\n"),
        ("platform_name", "NVIDIA CUDA\n"),
        ("host_os", "linux\n"),
    ] {
        assert_eq!(get(&[key]).is(0, &[]).stdout, value);
    }
    assert_eq!(
        get(&["queue_properties", "--json"]).json(),
        get(&["queue_on_host_properties", "--json"]).json()
    );
    assert_eq!(get(&["warp_size_nv", "-d", "cpu"]).is(1, &["does not have"]).stdout, "");
    get(&["semaphore_types_khr"]).is(2, &["CL_INVALID_VALUE"]);
    get(&["globl_mem_size"]).is(2, &["did you mean CL_DEVICE_GLOBAL_MEM_SIZE?"]);
    get(&["warp_size"]).is(2, &["did you mean CL_DEVICE_WARP_SIZE_NV?"]);
}

#[test]
fn check_tells_yes_from_no_from_a_mistake() {
    let check = |args: &[&str]| clprobe(&[&["check", "--from", NVIDIA], args].concat());
    check(&["3.0", "cl_khr_fp64", "type = gpu", "global_mem_size", ">=", "4GiB"])
        .is(0, &["yes  1.0 NVIDIA", "no   0.0", "fails type = gpu"]);
    for (requirement, status, part) in [
        ("OpenCL 1.2", 0, "yes"),
        ("3.1", 1, "OpenCL 3.0 CUDA"),
        ("cl_khr_fp6", 1, "it lacks cl_khr_fp6"),
        ("__opencl_c_fp64", 0, "yes"),
        ("image_support", 0, "yes"),
        ("pipe_support", 1, "is false"),
        ("local_mem_size >= 48 KiB", 0, "yes"),
        ("local_mem_size > 48KiB", 1, "is 48 KiB"),
        ("global_mem_size >= 80GB", 0, "yes"),
        ("global_mem_size >= 80GiB", 1, "79.18 GiB"),
        ("max_clock_frequency >= 1.5GHz", 0, "yes"),
        ("max_work_item_sizes[2] >= 128", 1, "is 64"),
        ("driver_version >= 570.10", 0, "yes"),
        ("driver_version < 570", 1, "580."),
        ("vendor_id = 0x10DE", 0, "yes"),
        ("name ~ h100", 0, "yes"),
        ("extensions != cl_khr_fp64", 1, "fails"),
        ("simd_width_amd > 1", 1, "does not have"),
        ("semaphore_types_khr = binary", 2, "could not be read"),
        ("global_mem_size >= 4G", 2, "GiB"),
        ("global_mem_size >= 1,5GiB", 2, "comma"),
        ("global_mem_size => 4", 2, "expected a key"),
        ("global_mem_size", 2, "in quotes"),
        ("name > 3", 2, "is text"),
    ] {
        check(&["-d", "gpu", requirement]).is(status, &[part]);
    }
    assert_eq!(
        check(&["--json", "cl_nv_pragma_unroll"]).json()["devices"][0]["lacks"],
        json!(["it lacks cl_nv_pragma_unroll"])
    );
}

#[test]
fn diff_compares_lists_by_member_and_leaves_out_what_changes_between_reads() {
    let later = |edit: fn(&mut Value)| {
        edited(NVIDIA, |file| edit(&mut file["platforms"][1]["devices"][0]["properties"]))
    };
    let reread = later(|gpu| {
        gpu["CL_DEVICE_PLATFORM"] = json!("0x1234");
        gpu["CL_DEVICE_EXTENSIONS"].as_array_mut().unwrap().reverse();
    });
    assert_eq!(with_file(&reread, &["diff", NVIDIA, "FILE"]).is(0, &[]).stdout, "");
    with_file(&reread, &["diff", NVIDIA, "FILE", "--all"]).is(1, &["CL_DEVICE_PLATFORM: 0x"]);

    let upgraded = later(|gpu| {
        gpu["CL_DEVICE_MAX_WORK_ITEM_SIZES"] = json!([64, 1024, 1024]);
        gpu["CL_DEVICE_EXTENSIONS"][0] = json!("cl_new");
    });
    assert_eq!(
        with_file(&upgraded, &["diff", NVIDIA, "FILE"]).is(1, &[]).stdout,
        "device 1.0 NVIDIA H100 80GB HBM3\n  CL_DEVICE_MAX_WORK_ITEM_SIZES: [1024, 1024, 64] -> [64, 1024, 1024]\n  \
         CL_DEVICE_EXTENSIONS:\n    - cl_khr_global_int32_base_atomics\n    + cl_new\n"
    );
    clprobe(&["diff", POCL, NVIDIA]).is(
        1,
        &[
            "+ platform 1 NVIDIA CUDA",
            "-> device 1.0 NVIDIA H100",
            "CL_DEVICE_WARP_SIZE_NV: (unsupported) -> 32",
        ],
    );
}

#[test]
fn diff_fails_a_job_on_a_slowdown_over_the_threshold() {
    let slower = edited(PROFILE, |file| {
        let row = &mut file["commands"][0];
        row["median_ns"] = json!(row["median_ns"].as_u64().unwrap() * 6 / 5);
    });
    let diff = |contents: &str, args: &[&str]| {
        with_file(contents, &[&["diff", PROFILE, "FILE"], args].concat())
    };
    diff(&slower, &[]).is(0, &["+20.0%"]);
    diff(&slower, &["--threshold", "25%"]).is(0, &[]);
    // That row has 96% of the device time.
    diff(&slower, &["--threshold", "10", "--min-share", "95%"]).is(1, &["median before"]);
    diff(&slower, &["--threshold", "10", "--min-share", "97%"]).is(0, &[]);
    diff(&slower, &["--threshold", "10", "--by", "total"]).is(0, &[]);
    assert_eq!(
        diff(&slower, &["--threshold", "10", "--json"]).is(1, &["1 of 4 rows"]).json()[0]["over_threshold"],
        true
    );

    let untimed = edited(PROFILE, |file| file["commands"][0]["timed"] = json!(0));
    diff(&untimed, &["--threshold", "10"]).is(2, &["not timed in the later profile"]);
    diff(&edited(PROFILE, |file| file["commands"] = json!([])), &["--threshold", "10"])
        .is(2, &["gone", "no command is timed in both"]);
}

#[test]
fn text_in_a_file_never_reaches_the_terminal_as_an_escape() {
    let hostile = json!("A\u{1b}[2J\u{9b}\u{202e}");
    let report = edited(POCL, |file| {
        let device = &mut file["platforms"][0]["devices"][0]["properties"];
        device["CL_DEVICE_NAME"] = hostile.clone();
        device[hostile.as_str().unwrap()] = json!([hostile]);
        file["problems"] = json!([hostile]);
    });
    let commands: [&[&str]; 7] = [
        &["show", "FILE"],
        &["show", "FILE", "--raw"],
        &["show", "FILE", "--json"],
        &["list", "--from", "FILE"],
        &["get", "name", "--from", "FILE"],
        &["check", "name = x", "--from", "FILE"],
        &["diff", POCL, "FILE"],
    ];
    for args in commands {
        let ran = with_file(&report, args);
        assert!(
            ran.stdout.contains("[2J")
                && !(ran.stdout + &ran.stderr).contains(['\u{1b}', '\u{9b}', '\u{202e}']),
            "{args:?}"
        );
    }
}
