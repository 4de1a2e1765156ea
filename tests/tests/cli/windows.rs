//! Drivers that crash, hang and do not load, and the processes that meet them, on Windows.

use std::fs;
use std::io::Write;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use windows_sys::Win32::Foundation::WAIT_OBJECT_0;
use windows_sys::Win32::System::Threading::{
    OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject,
};

use crate::installation::{FAKE_LIBRARY, Fake, Installation};
use crate::{Ran, clprobe};

fn report(fake: Fake) -> Value {
    let ran = Installation::of(fake).run(&["info", "--json", "--timeout", "5"]).is(0, &[]);
    assert_eq!(ran.stderr, "");
    ran.json()
}

#[track_caller]
fn assert_one_problem(report: &Value, parts: &[&str]) {
    let [problem] = &report["problems"].as_array().unwrap()[..] else {
        panic!("{}", report["problems"])
    };
    assert!(parts.iter().all(|part| problem.as_str().unwrap().contains(part)), "{problem}");
}

/// Also asserts that no advice is for Linux.
#[track_caller]
fn doctor(installation: &Installation, status: i32, parts: &[&str]) {
    let Ran { stdout, .. } = installation.run(&["doctor"]).is(status, parts);
    let of_linux =
        ["/etc", ".icd", "apt ", "Debian", "LD_LIBRARY_PATH", "kernel module", "OCL_ICD_VENDORS"];
    assert!(!of_linux.iter().any(|word| stdout.contains(word)), "{stdout}");
}

#[test]
fn a_query_that_takes_the_process_down_costs_only_its_own_entry() {
    for (fault, verb) in [
        ("crash", "crashed (exit code: 0xc0000005)"),
        ("hang", "hung for 5s"),
        ("exit", "ended the process (exit code: 0)"),
    ] {
        let report = report(Fake::new().fault("CL_DEVICE_VENDOR", fault));
        assert_one_problem(&report, &["fake.so", verb, "CL_DEVICE_VENDOR of device 0.0"]);
        assert_eq!(
            report["platforms"][0]["devices"][0]["properties"]["CL_DEVICE_WARP_SIZE_NV"],
            32
        );
    }
}

#[test]
fn a_driver_that_fails_on_load_is_named() {
    for (fault, verb) in [("crash", "crashed"), ("hang", "hung")] {
        let report = report(Fake::new().fault("platforms", fault));
        assert_one_problem(&report, &["fake.so (from OCL_ICD_FILENAMES)", verb, "on load"]);
    }
    let installation = Installation::of(Fake::new().fault("platforms", "crash"));
    doctor(&installation, 1, &["ok       the loader is", "crashed", "update the driver"]);
}

#[test]
fn what_a_driver_prints_stays_out_of_the_report() {
    let report = report(Fake::new().fault("load", "print").fault("CL_DEVICE_NAME", "print"));
    assert_eq!(report["problems"], json!([]));
    assert_eq!(report["platforms"][0]["devices"][0]["properties"]["CL_DEVICE_NAME"], "NVIDIA H200");
}

#[test]
fn a_healthy_worker_ends_with_success() {
    let installation = Installation::of(Fake::new());
    let mut command = installation.command(&["--as-worker"]);
    let mut worker = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(worker.stdin.as_mut().unwrap(), r#""Count""#).unwrap();
    let output = worker.wait_with_output().unwrap();
    assert!(output.stdout.ends_with(b"\"Done\"\n") && output.status.success(), "{output:?}");
}

#[test]
fn no_child_outlives_the_tool_however_that_ends() {
    let open = |id| {
        // SAFETY: the result is null, or a handle that we own.
        unsafe { HandleOrNull::from_raw_handle(OpenProcess(PROCESS_SYNCHRONIZE, 0, id)) }
    };
    for (timeout, is_killed) in [("1000", true), ("5", false)] {
        let installation = Installation::of(Fake::new().fault("CL_DEVICE_NAME", "spawn_and_hang"));
        let mut tool =
            installation.command(&["--timeout", timeout]).stdout(Stdio::null()).spawn().unwrap();
        while installation.log("parent").is_empty() {
            assert!(tool.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(10));
        }
        let children = ["parent", "helper"]
            .map(|place| OwnedHandle::try_from(open(installation.log(place)[0])).unwrap());
        if is_killed {
            tool.kill().unwrap();
        }
        tool.wait().unwrap();
        for child in children {
            // SAFETY: the handle is open.
            let outcome = unsafe { WaitForSingleObject(child.as_raw_handle(), 30_000) };
            assert_eq!(outcome, WAIT_OBJECT_0);
        }
    }
}

#[test]
fn doctor_passes_a_healthy_driver_and_says_what_to_do_without_one() {
    doctor(
        &Installation::of(Fake::healthy()),
        0,
        &["from the registry", "OCL_ICD_FILENAMES) loads"],
    );
    doctor(&Installation::of(Fake::new().fault("platforms", "none")), 1, &["Device Manager"]);
    let none = [r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors", "install the graphics driver"];
    doctor(&Installation::new(), 1, &none);
    Ran::of(Installation::new().command(&["doctor"]).env("CL_RUNTIME_LIBRARY", "gone.dll"))
        .is(1, &["gone.dll", "unset CL_RUNTIME_LIBRARY"]);
}

#[test]
fn doctor_tells_why_a_library_does_not_load() {
    let installation = Installation::new().register("driver");
    doctor(&installation, 1, &["driver.so (from OCL_ICD_FILENAMES) does not exist"]);

    let whole = fs::read(&*FAKE_LIBRARY).unwrap();
    let with = |at: usize, bytes: &[u8]| {
        let mut library = whole.clone();
        library[at..][..bytes.len()].copy_from_slice(bytes);
        fs::write(installation.path("driver.so"), library).unwrap();
        &installation
    };
    let find = |text: &[u8]| whole.windows(text.len()).position(|it| it == text).unwrap();
    const ITANIUM: [u8; 2] = [0, 2];
    doctor(with(find(b"PE\0\0") + 4, &ITANIUM), 1, &["is for another architecture"]);
    let needs = ["needs KERNEL99.dll, which is not found", "its folder to PATH"];
    doctor(with(find(b"KERNEL32.dll\0"), b"KERNEL99"), 1, &needs);
    doctor(with(0, b"text"), 1, &["cannot be loaded"]);
}

#[test]
fn trace_and_capture_say_that_they_need_linux() {
    clprobe(&["trace", "any"]).is(2, &["needs Linux"]);
    clprobe(&["capture", "--kernel", "k", "--out", "launch", "any"]).is(2, &["needs Linux"]);
}
