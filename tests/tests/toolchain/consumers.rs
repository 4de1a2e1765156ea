//! Crates outside the workspace, from `consumers/`.

use std::fs;
use std::path::Path;
use std::process::Command;

use cl_property_tests::programs::{stdout_of, workspace};

/// Builds and runs a consumer. Returns its output and its lock file.
fn run(name: &str, dependencies: &str) -> (String, String) {
    let folder = new_crate(name, dependencies);
    (cargo_run(folder.path()), fs::read_to_string(folder.path().join("Cargo.lock")).unwrap())
}

/// A consumer's crate, in a folder of its own.
pub fn new_crate(name: &str, dependencies: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let source = workspace().join(format!("tests/consumers/{name}.rs"));
    let dependencies = dependencies.replace("ROOT", workspace().to_str().unwrap());
    let manifest = format!(
        "[package]\nname = {name:?}\nedition = '2021'\n\
         [[bin]]\nname = {name:?}\npath = {source:?}\n\
         [dependencies]\n{dependencies}"
    );
    fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
    // The same versions as the workspace's, so that a new release elsewhere cannot fail the test.
    fs::copy(workspace().join("Cargo.lock"), folder.path().join("Cargo.lock")).unwrap();
    folder
}

pub fn cargo_run(folder: &Path) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet"]).current_dir(folder);
    stdout_of(cargo.env("CARGO_TARGET_DIR", workspace().join("target/consumers")))
}

#[test]
fn reflection_alone_needs_no_unsafe_no_opencl_sys_and_not_our_name() {
    let dependency =
        "reflect = { package = 'cl-runtime', path = 'ROOT/cl-runtime', default-features = false }";
    let (output, lock_file) = run("reflection_only", dependency);
    assert_eq!(
        output,
        "CL_DEVICE_NAME: Tiny\nCL_DEVICE_VENDOR: Tiny\nletters: 4\nCL_DEVICE_PROFILE: Tiny\n"
    );
    assert!(lock_file.contains("indexmap") && !lock_file.contains("opencl-sys"));
}

#[test]
fn turning_features_on_does_not_break_that_crate() {
    let features = "['files', 'cuda', 'opencl3', 'ocl']";
    let dependency = format!(
        "reflect = {{ package = 'cl-runtime', path = 'ROOT/cl-runtime', features = {features} }}"
    );
    assert!(run("reflection_only", &dependency).0.starts_with("CL_DEVICE_NAME: Tiny\n"));
}

#[test]
fn a_crate_on_opencl3_0_10_reads_a_real_device_through_info_source() {
    let dependencies =
        "opencl3 = '0.10'\ncl-runtime = { path = 'ROOT/cl-runtime', default-features = false }";
    let (output, _) = run("old_opencl3", dependencies);
    let name = cl_runtime::Device::all().unwrap()[0].name().unwrap();
    assert!(output.starts_with(&format!("CL_DEVICE_NAME: {name}\n")), "{output}");

    let recipe = fs::read_to_string(workspace().join("tests/consumers/old_opencl3.rs")).unwrap();
    assert!(include_str!("../../../docs/bindings.md").contains(&recipe));
}

#[test]
fn a_binding_re_exports_the_macros_and_its_users_never_name_us() {
    let (output, _) =
        run("user_of_a_binding", "binding = { path = 'ROOT/tests/consumers/binding' }");
    assert_eq!(
        output,
        "CL_DEVICE_NAME: Tiny\nCL_DEVICE_NICKNAME_ACME: Tiny\nCL_DEVICE_VENDOR: Tiny\nTiny\n"
    );
}
