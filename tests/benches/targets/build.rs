//! A clean release build of a small program, and of its twin on a peer.

use std::fs;
use std::process::Command;
use std::time::Duration;

use cl_property_tests::programs::{command, stdout_of, workspace};

use crate::table::{Contender, compare};

/// Its time is that of all processes, so that the number of cores does not count.
fn twin<'a>(name: &'a str, program: &str, dependency: &str) -> Contender<'a> {
    let folder = tempfile::tempdir().unwrap();
    let dependency = dependency.replace("ROOT", workspace().to_str().unwrap());
    let package =
        "[package]\nname = 'twin'\nedition = '2024'\n[[bin]]\nname = 'twin'\npath = 'main.rs'";
    fs::write(folder.path().join("Cargo.toml"), format!("{package}\n[dependencies]\n{dependency}"))
        .unwrap();
    let twins = workspace().join("tests/consumers/twins");
    fs::copy(twins.join(program), folder.path().join("main.rs")).unwrap();
    fs::copy(workspace().join("Cargo.lock"), folder.path().join("Cargo.lock")).unwrap();
    let built = folder.path().join("target/release/twin");
    let cargo = move |arguments: &[&str]| {
        let mut cargo = Command::new(env!("CARGO"));
        stdout_of(cargo.args(arguments).current_dir(&folder).env_remove("CARGO_TARGET_DIR"));
    };
    cargo(&["fetch"]);
    let build = move || {
        cargo(&["clean"]);
        let before = time_of_children();
        cargo(&["build", "--release"]);
        let time = time_of_children() - before;
        assert!(!stdout_of(&mut command(&built)).is_empty());
        time
    };
    Contender(name, Box::new(build))
}

#[cfg(not(unix))]
fn time_of_children() -> Duration {
    panic!("only Unix adds up the time of children")
}

#[cfg(unix)]
fn time_of_children() -> Duration {
    // SAFETY: zeros are a valid `rusage`, which the call fills.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        assert_eq!(libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage), 0);
        usage
    };
    let duration = |it: libc::timeval| Duration::new(it.tv_sec as u64, 1000 * it.tv_usec as u32);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}

pub fn run() {
    let ours = |program, options| {
        twin("ours", program, &format!("cl-runtime = {{ path = 'ROOT/cl-runtime'{options} }}"))
    };
    compare(
        "Clean release build, one annotated struct",
        (3, 1),
        &[("opencl3", 1.0)],
        &mut [
            ours("annotated.rs", ", default-features = false"),
            twin("opencl3", "annotated_opencl3.rs", "opencl3 = '0.12'"),
        ],
    );
    compare(
        "Clean release build, one launch",
        (3, 1),
        &[("ocl", 1.15)],
        &mut [ours("launch.rs", ""), twin("ocl", "launch_ocl.rs", "ocl = '0.19'")],
    );
}
