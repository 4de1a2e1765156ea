//! A clean release build of a small program, on this library and on its peers.

use std::fs;
use std::process::Command;

use cl_property_tests::programs::{stdout_of, workspace};

use crate::table::{Contender, compare, time};

/// Cargo builds the dependency whole, whatever the program uses of it.
fn consumer<'a>(name: &'a str, dependency: &str) -> Contender<'a> {
    let folder = tempfile::tempdir().unwrap();
    let dependency = dependency.replace("ROOT", workspace().to_str().unwrap());
    let package = "[package]\nname = 'consumer'\nedition = '2024'\n[[bin]]\nname = 'consumer'\npath = 'main.rs'";
    fs::write(folder.path().join("Cargo.toml"), format!("{package}\n[dependencies]\n{dependency}"))
        .unwrap();
    fs::write(folder.path().join("main.rs"), "fn main() {}").unwrap();
    fs::copy(workspace().join("Cargo.lock"), folder.path().join("Cargo.lock")).unwrap();
    let cargo = move |arguments: &[&str]| {
        let mut cargo = Command::new(env!("CARGO"));
        stdout_of(cargo.args(arguments).current_dir(&folder).env_remove("CARGO_TARGET_DIR"));
    };
    cargo(&["fetch"]);
    Contender(
        name,
        Box::new(move || {
            cargo(&["clean"]);
            time(|| cargo(&["build", "--release"]))
        }),
    )
}

pub fn run() {
    let ours = |options| {
        consumer("ours", &format!("cl-runtime = {{ path = 'ROOT/cl-runtime'{options} }}"))
    };
    compare(
        "Clean release build, reflection alone",
        (3, 1),
        &[("opencl3", 1.0)],
        &mut [ours(", default-features = false"), consumer("opencl3", "opencl3 = '0.12'")],
    );
    compare(
        "Clean release build, default features",
        (3, 1),
        &[("ocl", 1.0)],
        &mut [ours(""), consumer("ocl", "ocl = '0.19'")],
    );
}
