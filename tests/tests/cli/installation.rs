//! A folder of `.icd` files, with real and fake drivers. On Windows a variable lists their libraries.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use cl_property_tests::programs::{clprobe, compile_library};
use cl_property_tests::recording::NVIDIA;
use cl_runtime::info;

use crate::Ran;

pub static FAKE_LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("libfake_icd.so");
    compile_library("icd.rs", &library);
    library
});

#[cfg(target_os = "linux")]
pub static CUDA_LIKE_LOADER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cuda-like-loader");
    fs::create_dir_all(&folder).unwrap();
    compile_library("loader.rs", &folder.join("libOpenCL.so.1"));
    folder.join("libOpenCL.so.1")
});

#[cfg(windows)]
static WINDOWS_LOADER: LazyLock<PathBuf> = LazyLock::new(|| {
    // Wine puts its own in the place of any `OpenCL.dll`.
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stand-in-OpenCL.dll");
    compile_library("windows_loader.rs", &library);
    library
});

/// What a fake driver replays: by default NVIDIA's recording.
#[derive(Clone)]
pub struct Fake(pub String);

fn place(name: &str) -> String {
    info::find(name).map_or(name.to_owned(), |query| format!("{:#06x}", query.id))
}

impl Fake {
    pub fn new() -> Self {
        Self(NVIDIA.to_owned())
    }

    /// One that `doctor` finds nothing wrong with: it has no compiler, so no kernel is tried.
    #[cfg(any(target_os = "linux", windows))]
    pub fn healthy() -> Self {
        Self::new().reply("CL_DEVICE_COMPILER_AVAILABLE", [0; 4])
    }

    pub fn reply(self, key: &str, bytes: impl AsRef<[u8]>) -> Self {
        let hex: String = bytes.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        Self(format!("{}\t\t{}\t0\t{hex}\n", self.0, place(key)))
    }

    pub fn refuse(self, key: &str, status: i32) -> Self {
        Self(format!("{}\t\t{}\t{status}\t\n", self.0, place(key)))
    }

    /// `tests/stand_ins/icd.rs` has the places and the kinds.
    pub fn fault(self, at: &str, kind: &str) -> Self {
        Self(format!("{}fault\t{}\t{kind}\n", self.0, place(at)))
    }
}

pub struct Installation(tempfile::TempDir);

impl Installation {
    pub fn new() -> Self {
        let installation = Self(tempfile::tempdir().unwrap());
        ["vendors", "dev/dri"]
            .iter()
            .for_each(|name| fs::create_dir_all(installation.path(name)).unwrap());
        installation
    }

    pub fn of(fake: Fake) -> Self {
        Self::new().fake("fake", fake)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn icd(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::write(self.path(&format!("vendors/{name}.icd")), contents).unwrap();
        self
    }

    /// Registers the library `NAME.so` of this folder.
    pub fn register(self, name: &str) -> Self {
        let line = format!("{}\n", self.path(&format!("{name}.so")).display());
        self.icd(name, line)
    }

    pub fn fake(self, name: &str, fake: Fake) -> Self {
        fs::copy(&*FAKE_LIBRARY, self.path(&format!("{name}.so"))).unwrap();
        fs::write(self.path(&format!("{name}.so.tsv")), fake.0).unwrap();
        self.register(name)
    }

    #[cfg(target_os = "linux")]
    pub fn pocl(self) -> Self {
        self.icd("pocl", fs::read("/etc/OpenCL/vendors/pocl.icd").unwrap())
    }

    /// Makes this the system's installation, as far as `command` can tell.
    #[cfg(unix)]
    pub fn apply<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env_remove("OCL_ICD_FILENAMES").env_remove("POCL_DEVICES");
        command
            .env("OPENCL_VENDOR_PATH", self.path("vendors"))
            .env("OCL_ICD_VENDORS", self.path("vendors/"))
    }

    #[cfg(windows)]
    pub fn apply<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let files = fs::read_dir(self.path("vendors")).unwrap();
        let lines = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
        let libraries = std::env::join_paths(lines.map(|line| line.trim().to_owned())).unwrap();
        command.env("CL_RUNTIME_LIBRARY", &*WINDOWS_LOADER).env("OCL_ICD_FILENAMES", libraries)
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = clprobe(args);
        self.apply(&mut command);
        command
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// The ids of the processes that the fake driver logged at `at`, once for each time.
    pub fn log(&self, at: &str) -> Vec<u32> {
        let log = fs::read_to_string(self.path("fake.so.log")).unwrap_or_default();
        log.lines()
            .filter_map(|line| line.strip_prefix(&place(at))?.strip_prefix(' ')?.parse().ok())
            .collect()
    }
}
