//! Crates outside the workspace, from `consumers/`.

use std::fs;
use std::process::Command;

use cl_property_tests::programs::{stdout_of, workspace};

/// Builds and runs a consumer in a folder of its own. Returns its output and its lock file.
fn run(name: &str, dependencies: &str) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    let source = workspace().join(format!("tests/consumers/{name}.rs"));
    let dependencies =
        dependencies.replace("RUNTIME", &format!("{:?}", workspace().join("cl-runtime")));
    let manifest = format!(
        "[package]\nname = {name:?}\nedition = '2021'\n\
         [[bin]]\nname = {name:?}\npath = {source:?}\n\
         [dependencies]\n{dependencies}"
    );
    fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
    // The same versions as the workspace's, so that a new release elsewhere cannot fail the test.
    fs::copy(workspace().join("Cargo.lock"), folder.path().join("Cargo.lock")).unwrap();

    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet"]).current_dir(&folder);
    let output = stdout_of(cargo.env("CARGO_TARGET_DIR", workspace().join("target/consumers")));
    (output, fs::read_to_string(folder.path().join("Cargo.lock")).unwrap())
}

#[test]
fn reflection_alone_needs_no_unsafe_no_opencl_sys_and_not_our_name() {
    let dependency =
        "reflect = { package = 'cl-runtime', path = RUNTIME, default-features = false }";
    let (output, lock_file) = run("reflection_only", dependency);
    assert_eq!(
        output,
        "CL_DEVICE_NAME: Tiny\nCL_DEVICE_VENDOR: Tiny\nletters: 4\nCL_DEVICE_PROFILE: Tiny\n"
    );
    assert!(lock_file.contains("indexmap") && !lock_file.contains("opencl-sys"));
}
