//! Running the workspace's own programs.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

/// The variable that lists folders of libraries.
pub const LIBRARY_PATH: &str = if cfg!(windows) {
    "PATH"
} else if cfg!(target_os = "macos") {
    "DYLD_LIBRARY_PATH"
} else {
    "LD_LIBRARY_PATH"
};

/// One of the workspace's programs.
pub fn built(name: &str) -> PathBuf {
    built_file(&format!("{name}{EXE_SUFFIX}"))
}

/// `stand_ins/faulty_layer.rs`.
pub fn faulty_layer() -> PathBuf {
    built_file(&format!("examples/{DLL_PREFIX}faulty_layer{DLL_SUFFIX}"))
}

/// Looks near the running test, so that copies of the binaries work on a machine without cargo.
fn built_file(name: &str) -> PathBuf {
    let test = std::env::current_exe().unwrap();
    let mut candidates = test.ancestors().skip(1).take(2).map(|folder| folder.join(name));
    candidates.find(|path| path.is_file()).unwrap_or_else(|| {
        panic!("{name} is not built: run `cargo build --workspace --bins --examples`")
    })
}

/// Khronos's loader cuts this variable at its first colon, in place. So it is read before `main`.
static DRIVER_LIST: LazyLock<Option<OsString>> =
    LazyLock::new(|| std::env::var_os("OCL_ICD_FILENAMES"));

#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static READ_DRIVER_LIST: extern "C" fn() = {
    extern "C" fn read() {
        LazyLock::force(&DRIVER_LIST);
    }
    read
};

/// A program that sees the same drivers as this one.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.envs(DRIVER_LIST.iter().map(|list| ("OCL_ICD_FILENAMES", list)));
    command
}

/// Undoes `nohup` and a shell's `&`, under which a program would ignore Ctrl-C.
#[cfg(unix)]
pub fn interruptible(command: &mut Command) -> &mut Command {
    use std::os::unix::process::CommandExt;

    // SAFETY: `signal` may be called after a fork.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        })
    }
}

/// Windows has no such signal.
#[cfg(windows)]
pub fn interruptible(command: &mut Command) -> &mut Command {
    command
}

/// `clprobe` with these arguments.
pub fn clprobe(args: &[&str]) -> Command {
    let mut command = command(built("clprobe"));
    command.args(args);
    command
}

/// One of the examples.
pub fn example(name: &str) -> Command {
    command(built(&format!("examples/{name}")))
}

/// The workspace's root, for tests that run where it was built.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Compiles one file of `tests/stand_ins` into the shared library `library`. For another target than
/// the host, `./dev platforms` has done so already.
pub fn compile_library(source: &str, library: &Path) {
    if let Some(folder) = std::env::var_os("BUILT_STAND_INS") {
        std::fs::copy(Path::new(&folder).join(source).with_extension(""), library).unwrap();
        return;
    }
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

/// What a program that has ended by itself left.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Runs it to its end.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Self {
            status: output.status.code().unwrap_or_else(|| panic!("killed: {stderr}")),
            stdout,
            stderr,
        }
    }

    /// Asserts the status, and that stdout or stderr has each of these parts.
    #[track_caller]
    pub fn is(self, status: i32, parts: &[&str]) -> Self {
        let text = format!("{}{}", self.stdout, self.stderr);
        assert!(
            self.status == status && parts.iter().all(|part| text.contains(part)),
            "status {}:\n{text}",
            self.status
        );
        self
    }

    /// Its stdout.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }
}

/// The text as editors and shells save it.
pub fn as_people_save_it(text: &str) -> [Vec<u8>; 4] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(to_bytes).collect();
    [text.into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), windows.clone().into()]
}
