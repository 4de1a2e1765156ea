use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use cl_property_tests::emulation::qemu_lacks;
use cl_property_tests::programs::{built, stdout_of};
use cl_property_tests::recording::CLOVER;

use crate::Ran;
use crate::installation::{FAKE_LIBRARY, Fake, Installation};

pub fn doctor(installation: &Installation) -> Command {
    installation.command(&["doctor", "--json", "--dev", installation.path("dev").to_str().unwrap()])
}

/// Asserts the status, and a finding with this code whose cause and cure have these parts.
#[track_caller]
pub fn assert_finds(command: &mut Command, status: i32, code: &str, [cause, cure]: [&str; 2]) {
    let diagnosis = Ran::of(command).is(status, &[]).json();
    let found = diagnosis["findings"].as_array().unwrap().iter().any(|finding| {
        let has =
            |field: &str, part| finding[field].as_str().is_some_and(|text| text.contains(part));
        finding["code"] == code && has("cause", cause) && has("cure", cure)
    });
    assert!(found, "{diagnosis:#}");
}

/// The level of each finding with this code.
pub fn levels(command: &mut Command, code: &str) -> Vec<serde_json::Value> {
    let diagnosis = Ran::of(command).json();
    let findings = diagnosis["findings"].as_array().unwrap().iter();
    findings.filter(|one| one["code"] == code).map(|one| one["level"].clone()).collect()
}

#[test]
fn a_healthy_installation_runs_a_kernel_and_has_nothing_to_cure() {
    let installation = Installation::new().pocl();
    let ran = installation.run(&["doctor", "--dev", installation.path("dev").to_str().unwrap()]);
    let ran = ran
        .is(0, &["the loader is", "pocl.icd) loads", "builds and runs a kernel, and times it at"]);
    assert!(ran.stdout.lines().all(|line| line.starts_with("ok ")), "{}", ran.stdout);
}

#[test]
fn no_loader() {
    let installation = Installation::new().pocl();
    ["libOpenCL.so.1", "libOpenCL.so"]
        .iter()
        .for_each(|name| fs::write(installation.path(name), "").unwrap());
    let hiding = installation.path("");
    assert_finds(
        doctor(&installation).env("LD_LIBRARY_PATH", hiding),
        1,
        "no-loader",
        ["libOpenCL.so.1", "ocl-icd-libopencl1"],
    );
}

#[test]
fn no_icd_file() {
    assert_finds(
        &mut doctor(&Installation::new()),
        1,
        "no-icd-file",
        ["vendors/ has no .icd file", "pocl-opencl-icd"],
    );
}

#[test]
fn an_icd_file_that_a_loader_misreads() {
    for contents in ["libpocl.so.2\r\n", "\u{feff}libpocl.so.2\n", "libpocl.so.2 \n", ""] {
        assert_finds(
            &mut doctor(&Installation::new().icd("odd", contents)),
            1,
            "bad-icd-file",
            ["odd.icd", "LF"],
        );
    }
}

#[test]
fn a_missing_library() {
    for name in ["/nowhere/libgone.so", "libgone.so"] {
        let installation = Installation::new().pocl().icd("gone", name);
        assert_finds(&mut doctor(&installation), 1, "missing-library", [name, "gone.icd"]);
    }
}

#[test]
fn a_library_for_another_architecture() {
    const CLASS: usize = 4;
    const MACHINE: usize = 18;
    for (at, byte, name) in [(CLASS, 1, "32-bit"), (MACHINE, 243, "RISC-V")] {
        let (installation, mut library) =
            (Installation::new().register("other"), fs::read(&*FAKE_LIBRARY).unwrap());
        library[at] = byte;
        fs::write(installation.path("other.so"), library).unwrap();
        assert_finds(
            &mut doctor(&installation),
            1,
            "wrong-architecture",
            [name, "this architecture"],
        );

        let (folder, by_name) = (installation.path(""), installation.icd("other", "other.so\n"));
        assert_finds(
            doctor(&by_name).env("LD_LIBRARY_PATH", folder),
            1,
            "wrong-architecture",
            [name, "this architecture"],
        );
    }
}

#[test]
fn a_missing_dependency_and_a_library_that_is_no_driver() {
    let installation = Installation::new().register("driver");
    let compile = |args: &[&str]| {
        stdout_of(
            Command::new("cc")
                .current_dir(installation.path(""))
                .args(["-shared", "-xc", "/dev/null"])
                .args(args),
        )
    };
    compile(&["-o", "libneeded.so"]);
    compile(&["-o", "driver.so", "-L.", "-Wl,--no-as-needed", "-lneeded"]);
    assert_finds(
        &mut doctor(&installation),
        1,
        "missing-dependency",
        ["needs libneeded.so", "LD_LIBRARY_PATH"],
    );
    assert_finds(
        doctor(&installation).env("LD_LIBRARY_PATH", installation.path("")),
        1,
        "not-a-driver",
        ["driver.so", "driver.icd"],
    );

    fs::write(installation.path("driver.so"), "text").unwrap();
    assert_finds(&mut doctor(&installation), 1, "unloadable-library", ["too short", "driver.icd"]);
}

#[test]
fn a_driver_listed_twice() {
    let installation = Installation::new().pocl().icd("again", "libpocl.so.2\n");
    assert_finds(&mut doctor(&installation), 0, "listed-twice", ["again.icd", "remove "]);
}

#[test]
fn a_driver_without_a_platform_or_without_devices() {
    let installation = Installation::of(Fake::new().fault("platforms", "none")).pocl();
    assert_finds(&mut doctor(&installation), 0, "no-platform", ["fake.icd", "kernel module"]);
    let installation = Installation::of(Fake::new().fault("devices", "none"));
    assert_finds(
        &mut doctor(&installation),
        1,
        "platform-without-devices",
        ["NVIDIA CUDA", "kernel module"],
    );
    assert_finds(&mut doctor(&installation), 1, "no-device", ["no OpenCL device", "finding"]);
}

#[test]
fn a_driver_that_the_loader_leaves_out() {
    let installation = Installation::of(Fake::new().reply("CL_PLATFORM_EXTENSIONS", "\0")).pocl();
    assert_finds(
        &mut doctor(&installation),
        0,
        "left-out-by-loader",
        ["ocl-icd accepts 0 of the 1 platforms of", "OCL_ICD_ASSUME_ICD_EXTENSION=1"],
    );
    let cured = Ran::of(doctor(&installation).env("OCL_ICD_ASSUME_ICD_EXTENSION", "1"));
    assert!(cured.stdout.contains("H200") && !cured.stdout.contains("left-out-by-loader"));
}

#[test]
fn real_rusticl_when_it_is_not_enabled_and_when_it_is() {
    if qemu_lacks("rusticl") {
        return;
    }
    let Ok(icd) = fs::read("/etc/OpenCL/vendors/rusticl.icd") else {
        return cl_property_tests::skip("rusticl is not installed");
    };
    let installation = Installation::new().icd("rusticl", icd);
    assert_finds(
        doctor(&installation).env_remove("RUSTICL_ENABLE"),
        1,
        "rusticl-not-enabled",
        ["rusticl", "RUSTICL_ENABLE"],
    );
    let enabled = Ran::of(doctor(&installation).env("RUSTICL_ENABLE", "llvmpipe"))
        .is(0, &["builds and runs a kernel"]);
    if installation
        .command(&["get", "driver_version"])
        .env("RUSTICL_ENABLE", "llvmpipe")
        .output()
        .unwrap()
        .stdout
        .starts_with(b"22.")
    {
        enabled.is(0, &["bad-timestamps", "constants"]);
    }
}

/// `doctor` as a user whom permissions bind, with this node closed to that user.
fn with_closed_node(installation: &Installation, node: &str) -> Command {
    const NOBODY: u32 = 65534;
    let (node, tool) = (installation.path(node), installation.path("clprobe"));
    fs::write(&node, "").unwrap();
    // The build folder may be closed to other users. Another process copies, so no child inherits the open file.
    stdout_of(Command::new("cp").arg(built("clprobe")).arg(&tool));
    fs::set_permissions(installation.path(""), fs::Permissions::from_mode(0o755)).unwrap();
    fs::set_permissions(&node, fs::Permissions::from_mode(0o000)).unwrap();

    let mut command = Command::new(tool);
    installation.apply(&mut command).args(doctor(installation).get_args()).current_dir("/");
    if node.metadata().unwrap().uid() == 0 {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

#[test]
fn a_device_node_without_permission() {
    let installation = Installation::new();
    let node = installation.path("dev/dri/renderD128");
    let mut command = with_closed_node(&installation, "dev/dri/renderD128");
    assert_finds(&mut command, 1, "no-permission", ["renderD128", "udev rule"]);
    assert_eq!(levels(&mut command, "no-permission"), ["problem"]);
    if node.metadata().unwrap().uid() == 0 {
        std::os::unix::fs::chown(&node, None, Some(4242)).unwrap();
        fs::set_permissions(&node, fs::Permissions::from_mode(0o660)).unwrap();
        assert_finds(&mut command, 1, "no-permission", ["renderD128", "usermod -aG 4242"]);
    }
    fs::set_permissions(&node, fs::Permissions::from_mode(0o666)).unwrap();
    assert!(!Ran::of(&mut command).stdout.contains("no-permission"));
}

#[test]
fn a_closed_node_is_a_problem_only_if_the_driver_that_needs_it_has_no_device() {
    let named = |name: &str| Fake::healthy().reply("CL_PLATFORM_NAME", format!("{name}\0"));
    for (node, platform) in [
        ("dev/dri/renderD129", "Intel(R) OpenCL Graphics"),
        ("dev/kfd", "AMD Accelerated Parallel Processing"),
        ("dev/nvidia1", "NVIDIA CUDA"),
    ] {
        let installation = Installation::of(named("Another"));
        let device = installation.path("sys/class/drm/renderD129/device");
        fs::create_dir_all(&device).unwrap();
        fs::write(device.join("vendor"), "0x8086\n").unwrap();
        let mut command = with_closed_node(&installation, node);
        assert_finds(&mut command, 0, "no-permission", [node, "if a device is missing"]);

        let installation = installation.fake("own", named(platform));
        assert_finds(&mut command, 0, "no-permission", [node, "if a device is missing"]);
        let _installation = installation.fake("own", named(platform).fault("devices", "none"));
        assert_finds(&mut command, 1, "no-permission", [node, "udev rule"]);
    }
}

#[test]
fn a_device_filter_is_named_if_its_vendors_driver_is_there_under_any_name() {
    let amd = Fake::healthy().reply("CL_PLATFORM_NAME", "AMD Accelerated Parallel Processing\0");
    let by_library = Installation::new().fake("libamdocl64", Fake::healthy());
    for installation in [Installation::of(amd), by_library] {
        for name in ["HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"] {
            let parts = [name, &format!("unset {name}")];
            assert_finds(doctor(&installation).env(name, ""), 0, "hidden-by-variable", parts);
        }
    }
    let other = Installation::of(Fake::healthy());
    let ran = Ran::of(doctor(&other).env("HIP_VISIBLE_DEVICES", "0")).is(0, &[]);
    assert!(!ran.stdout.contains("HIP_VISIBLE_DEVICES"), "{}", ran.stdout);
}

#[test]
fn a_driver_in_the_loaders_place_is_not_judged_by_icd_files() {
    if qemu_lacks("oclgrind") {
        return;
    }
    let installation = Installation::new().icd("gone", "libgone.so\n");
    let mut command = Command::new("oclgrind");
    installation.apply(&mut command).arg(built("clprobe")).args(doctor(&installation).get_args());
    if Command::new("oclgrind").arg("--version").output().is_err() {
        return cl_property_tests::skip("oclgrind is not installed");
    }
    Ran::of(&mut command).is(0, &["reads no .icd file", "Oclgrind Simulator builds and runs"]);
}

#[test]
fn a_variable_that_hides_drivers_or_devices() {
    let installation = Installation::new().pocl();
    let elsewhere = installation.path("dev");
    assert_finds(
        doctor(&installation).env("OCL_ICD_VENDORS", elsewhere),
        1,
        "hidden-by-variable",
        ["pocl.icd", "unset OCL_ICD_VENDORS"],
    );
    assert_finds(
        doctor(&installation).env("POCL_DEVICES", "none"),
        1,
        "hidden-by-variable",
        ["POCL_DEVICES", "unset POCL_DEVICES"],
    );
}

#[test]
fn a_driver_that_crashes_or_cannot_run_a_kernel() {
    for (place, when) in [
        ("load", "on load"),
        ("CL_DEVICE_VENDOR", "CL_DEVICE_VENDOR"),
        ("context", "creating a context"),
    ] {
        let installation = Installation::of(Fake::new().fault(place, "crash")).pocl();
        assert_finds(&mut doctor(&installation), 1, "driver-fault", [when, "update the driver"]);
        Ran::of(&mut doctor(&installation)).is(1, &["builds and runs a kernel"]);
    }
    let old = Fake(CLOVER.to_owned());
    assert_finds(
        &mut doctor(&Installation::of(old.clone())),
        1,
        "kernel-failed",
        ["clCreateCommandQueue failed", "update"],
    );
    let without_compiler = Installation::of(old.reply("CL_DEVICE_COMPILER_AVAILABLE", [0; 4]));
    assert_finds(&mut doctor(&without_compiler), 0, "no-compiler", ["no compiler", "binaries"]);
}
