//! Under `oclgrind`, opencl3 opens another library than we do.

use std::process::Command;

use cl_property_tests::emulation::qemu_lacks;
use cl_property_tests::programs::{built, example, stdout_of};

fn under_oclgrind() -> Option<Command> {
    if Command::new("oclgrind").arg("--version").output().is_err() {
        cl_property_tests::skip("oclgrind is not installed");
        return None;
    }
    let mut command = Command::new("oclgrind");
    command.arg(built("examples/with_opencl3"));
    Some(command)
}

#[test]
fn the_mismatch_is_an_error_whose_cure_works() {
    if qemu_lacks("oclgrind") {
        return;
    }
    let Some(mut command) = under_oclgrind() else { return };
    // opencl3 itself goes on to crash, because its driver's own calls reach Oclgrind.
    let output = String::from_utf8(command.output().unwrap().stdout).unwrap();
    let first = output.lines().next().unwrap();
    assert!(
        first.starts_with("CL_DEVICE_NAME: <error: two OpenCL libraries are loaded"),
        "{first}"
    );

    let library = first.split_once("set OPENCL_DYLIB_PATH=").unwrap().1.trim_end_matches('>');
    let cured = stdout_of(command.env("OPENCL_DYLIB_PATH", library));
    assert!(
        cured.contains("CL_DEVICE_NAME: Oclgrind Simulator") && cured.contains("twice"),
        "{cured}"
    );

    let recording = example("with_opencl3").env("CL_RUNTIME_LIBRARY", library).output().unwrap();
    let error = String::from_utf8_lossy(&recording.stderr);
    assert!(
        recording.status.code() == Some(1) && error.contains("two OpenCL libraries"),
        "{error}"
    );
}
