//! Drivers that crash, hang and print, beside real PoCL.

use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use cl_property_tests::programs::interruptible;
use cl_property_tests::tracing::signal;

use crate::installation::{Fake, Installation};

const POCL: &str = "Portable Computing Language";

/// The report, after checking that PoCL is whole in it.
#[track_caller]
fn beside_pocl(fake: Fake) -> Value {
    let ran = Installation::of(fake).pocl().run(&["info", "--json", "--timeout", "3"]).is(0, &[]);
    assert_eq!(ran.stderr, "");
    let report = ran.json();
    let pocl = report["platforms"].as_array().unwrap().last().unwrap();
    assert_eq!(pocl["properties"]["CL_PLATFORM_NAME"], POCL, "{report}");
    assert!(pocl["devices"][0]["properties"].as_object().unwrap().len() > 100);
    report
}

#[track_caller]
fn assert_one_problem(report: &Value, parts: &[&str]) {
    let [problem] = &report["problems"].as_array().unwrap()[..] else {
        panic!("{}", report["problems"])
    };
    assert!(parts.iter().all(|part| problem.as_str().unwrap().contains(part)), "{problem}");
}

fn names(report: &Value) -> Vec<&str> {
    let platforms = report["platforms"].as_array().unwrap().iter();
    platforms.map(|platform| platform["properties"]["CL_PLATFORM_NAME"].as_str().unwrap()).collect()
}

#[test]
fn a_query_that_takes_the_process_down_costs_only_its_own_entry() {
    let healthy = beside_pocl(Fake::new())["platforms"][0]["devices"][0]["properties"].take();
    for (fault, verb) in
        [("crash", "SIGSEGV"), ("hang", "hung for 3s"), ("exit", "fatal: no licence")]
    {
        let report = beside_pocl(Fake::new().fault("CL_DEVICE_VENDOR", fault));
        assert_one_problem(
            &report,
            &["NVIDIA CUDA", "fake.so", verb, "CL_DEVICE_VENDOR of device 0.0"],
        );
        let (device, mut wanted) = (&report["platforms"][0]["devices"][0], healthy.clone());
        wanted.as_object_mut().unwrap().remove("CL_DEVICE_VENDOR");
        assert_eq!(device["properties"], wanted);
        assert!(device["errors"]["CL_DEVICE_VENDOR"].as_str().unwrap().starts_with("the driver "));
    }
}

#[test]
fn a_crash_in_the_strings_that_gate_the_others_is_blamed_on_them() {
    let report = beside_pocl(Fake::new().fault("CL_DEVICE_EXTENSIONS", "crash"));
    assert_one_problem(&report, &["CL_DEVICE_EXTENSIONS"]);
    assert_eq!(report["platforms"][0]["devices"][0]["properties"]["CL_DEVICE_WARP_SIZE_NV"], 32);
}

#[test]
fn a_driver_that_fails_on_load_is_named_and_left_out() {
    for (place, fault, verb) in [
        ("load", "crash", "crashed"),
        ("platforms", "hang", "hung"),
        ("devices", "crash", "crashed"),
    ] {
        let report = beside_pocl(Fake::new().fault(place, fault));
        assert_eq!(names(&report), [POCL]);
        assert_one_problem(&report, &["fake.icd", verb, "on load"]);
    }
}

#[test]
fn a_lone_driver_that_crashes_listing_its_devices_keeps_its_platform() {
    let report = Installation::of(Fake::new().fault("devices", "crash")).run(&["--json"]).json();
    assert_eq!(names(&report), ["NVIDIA CUDA"]);
    assert_one_problem(&report, &["NVIDIA CUDA", "clGetDeviceIDs"]);
}

#[test]
fn a_device_that_fails_every_query_is_given_up_on() {
    for (fault, tries) in [("crash", 16), ("hang", 2)] {
        let report = beside_pocl(Fake::new().fault("device", fault));
        assert_eq!(report["problems"].as_array().unwrap().len(), tries);
    }
}

#[test]
fn what_a_driver_prints_stays_out_of_the_report() {
    let report = beside_pocl(Fake::new().fault("load", "print").fault("CL_DEVICE_NAME", "print"));
    assert_eq!(report["problems"], json!([]));
    assert_eq!(report["platforms"][0]["devices"][0]["properties"]["CL_DEVICE_NAME"], "NVIDIA H200");
}

#[test]
fn a_driver_that_the_loader_drops_in_silence_is_a_problem() {
    let report =
        Installation::new().pocl().icd("gone", "/nowhere/libgone.so\n").run(&["--json"]).json();
    assert_one_problem(&report, &["gone.icd", "failed to load", "No such file"]);
}

#[test]
fn platforms_keep_the_loaders_order_when_one_is_left_out() {
    let named = |name: &str| Fake::new().reply("CL_PLATFORM_NAME", format!("{name}\0"));
    let all = ["q", "b", "x", "a", "m"]
        .iter()
        .fold(Installation::new().pocl(), |all, name| all.fake(name, named(name)));
    let listing =
        cl_property_tests::programs::stdout_of(all.apply(Command::new("clinfo").arg("-l")));
    let mut order: Vec<_> = listing
        .lines()
        .filter_map(|line| Some(line.strip_prefix("Platform #")?.split_once(": ")?.1))
        .collect();
    assert_eq!(names(&all.run(&["--json"]).json()), order);

    order.retain(|name| *name != "x");
    assert_eq!(
        names(&all.fake("x", named("x").fault("load", "crash")).run(&["--json"]).json()),
        order
    );
}

#[test]
fn the_loaders_variables_are_honoured() {
    let installation =
        Installation::of(Fake::new()).pocl().fake("bad", Fake::new().fault("load", "crash"));
    let only = |name: &str| {
        crate::Ran::of(
            installation.command(&["--json"]).env("OCL_ICD_VENDORS", installation.path(name)),
        )
        .json()
    };
    assert_eq!(names(&only("vendors/pocl.icd")), [POCL]);
    assert_eq!(names(&only("fake.so")), ["NVIDIA CUDA"]);
    assert_one_problem(&only("bad.so"), &["bad.so (from OCL_ICD_VENDORS) crashed"]);
}

pub fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    assert!(
        (0..3000).any(|_| is_so() || (std::thread::sleep(Duration::from_millis(10)), false).1),
        "never: {what}"
    );
}

pub fn is_gone(pid: u32) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z "))
}

#[test]
fn no_child_outlives_the_tool_however_that_ends() {
    for ending in [Some(libc::SIGINT), Some(libc::SIGKILL), None] {
        let installation = Installation::of(Fake::new().fault("load", "spawn_and_hang"));
        let timeout = if ending.is_none() { "2" } else { "1000" };
        let mut tool = installation.command(&["--timeout", timeout]);
        let mut tool = interruptible(&mut tool).stdout(Stdio::null()).spawn().unwrap();
        eventually("the driver hangs", || !installation.log("helper").is_empty());
        if let Some(ending) = ending {
            signal(ending, tool.id().into());
        }
        tool.wait().unwrap();
        for pid in [installation.log("load"), installation.log("helper")].concat() {
            eventually("the children end", || is_gone(pid));
        }
    }
}
