//! Running the workspace's own programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Looks near the running test, so that copies of the binaries work on a machine without cargo.
pub fn built(name: &str) -> PathBuf {
    let test = std::env::current_exe().unwrap();
    let mut candidates = test.ancestors().skip(1).take(2).map(|folder| folder.join(name));
    candidates.find(|path| path.is_file()).unwrap_or_else(|| {
        panic!("{name} is not built: run `cargo build --workspace --bins --examples`")
    })
}

/// `clprobe` with these arguments.
pub fn clprobe(args: &[&str]) -> Command {
    let mut command = Command::new(built("clprobe"));
    command.args(args);
    command
}

/// One of the examples.
pub fn example(name: &str) -> Command {
    Command::new(built(&format!("examples/{name}")))
}

/// The workspace's root, for tests that run where it was built.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Compiles one file of `tests/stand_ins` into the shared library `library`.
pub fn compile_library(source: &str, library: &Path) {
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-Dwarnings", "-o"]).arg(library);
    stdout_of(rustc.arg(workspace().join("tests/stand_ins").join(source)));
}

/// Runs a command that must succeed, and returns what it printed.
#[track_caller]
pub fn stdout_of(command: &mut Command) -> String {
    let Output { status, stdout, stderr } =
        command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let stdout = String::from_utf8_lossy(&stdout).into_owned();
    assert!(
        status.success(),
        "{command:?}: {status}\n{stdout}\n{}",
        String::from_utf8_lossy(&stderr)
    );
    stdout
}
