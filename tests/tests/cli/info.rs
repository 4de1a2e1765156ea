use std::process::Command;

use cl_property_tests::programs::{clprobe, stdout_of};
use serde_json::{Value, json};

fn report(configure: impl FnOnce(&mut Command) -> &mut Command) -> Value {
    serde_json::from_str(&stdout_of(configure(&mut clprobe(&["info", "--json"])))).unwrap()
}

#[test]
fn the_host_facts_are_this_machines() {
    let report = report(|command| command);
    let host = &report["host"];
    assert_eq!(report["format"], 1);
    assert_eq!(host["HOST_OS"], std::env::consts::OS);
    assert_eq!(host["HOST_NUM_CORES"], std::thread::available_parallelism().unwrap().get());
    assert!(std::path::Path::new(host["CL_BINDING_LOADER"].as_str().unwrap()).is_file());
    let unavailable = host["CL_BINDING_UNAVAILABLE_FUNCTIONS"].as_array().unwrap();
    assert!(!unavailable.contains(&json!("clGetDeviceInfo")));
}

#[test]
fn raw_lines_are_keys_and_values() {
    let text = stdout_of(&mut clprobe(&["info", "--raw"]));
    let mut rows = text.lines().filter(|line| !line.is_empty() && !line.starts_with("# "));
    assert!(
        rows.clone().all(|row| row.split_once(": ").is_some_and(|(key, _)| !key.contains(' ')))
    );
    assert!(rows.any(|row| row.starts_with("CL_DEVICE_NAME: ")));
}

#[test]
fn without_a_driver_it_says_so() {
    let empty = crate::installation::Installation::new();
    let report = report(|command| empty.apply(command));
    assert_eq!(report["platforms"], json!([]));
    assert!(report["problems"][0].as_str().unwrap().contains("no OpenCL driver"));
}

#[test]
fn a_missing_library_is_named_with_what_to_install() {
    let report = report(|command| command.env("CL_RUNTIME_LIBRARY", "/nowhere/libOpenCL.so"));
    let problem = report["problems"][0].as_str().unwrap();
    assert!(problem.contains("/nowhere/libOpenCL.so") && problem.contains("install"), "{problem}");
}

#[test]
fn a_library_that_is_no_loader_lacks_every_function() {
    let library = match std::env::consts::OS {
        "windows" => "kernel32.dll",
        "macos" => "libSystem.B.dylib",
        _ => "libm.so.6",
    };
    let report = report(|command| command.env("CL_RUNTIME_LIBRARY", library));
    let problem = report["problems"][0].as_str().unwrap();
    assert!(problem.contains(&format!("{library} lacks clGetPlatformIDs")), "{problem}");
    assert_eq!(report["host"]["CL_BINDING_UNAVAILABLE_FUNCTIONS"][0], "clGetPlatformIDs");
}
