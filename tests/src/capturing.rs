//! Running `clprobe capture` and `clprobe replay` in a folder of their own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::programs::{Ran, built, clprobe, command};

/// A folder in which captures are called `launch`.
#[derive(Debug)]
pub struct Bench {
    folder: TempDir,
    /// Among all devices, for the program `traced`.
    device: Option<usize>,
}

impl Bench {
    /// Without a device, `traced` takes the last.
    pub fn new(device: Option<usize>) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), device }
    }

    /// A path in the folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Makes a file, and the folders above it.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    /// The names in the folder.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).unwrap().map(Result::unwrap);
        let mut names = Vec::from_iter(entries.map(|it| it.file_name().into_string().unwrap()));
        names.sort();
        names
    }

    /// Makes the command run in the folder.
    pub fn inside(&self, mut command: Command) -> Command {
        command.current_dir(&self.folder).envs(self.device.map(|it| ("DEVICE", it.to_string())));
        command
    }

    /// `wanted` is the kernel's name and any other flags. The program is yet to be added.
    pub fn capturing(&self, wanted: &str) -> Command {
        let mut command = self.inside(clprobe(&["capture", "--out", "launch", "--kernel"]));
        command.args(wanted.split(' ')).arg("--");
        command
    }

    /// Captures from a scenario of `traced`, in the place of an earlier capture.
    #[track_caller]
    pub fn capture(&self, wanted: &str, scenario: &str) -> Ran {
        let _ = fs::remove_dir_all(self.path("launch"));
        Ran::of(self.capturing(wanted).arg(built("traced")).args(scenario.split(' ')))
    }

    /// The same scenario without the tool.
    #[track_caller]
    pub fn uncaptured(&self, scenario: &str) -> Ran {
        Ran::of(self.inside(command(built("traced"))).args(scenario.split(' ')))
    }

    /// Replays the capture.
    #[track_caller]
    pub fn replay(&self, flags: &[&str]) -> Ran {
        Ran::of(self.inside(clprobe(&["replay", "launch"])).args(flags))
    }

    /// The capture's.
    #[track_caller]
    pub fn manifest(&self) -> Value {
        serde_json::from_slice(&fs::read(self.path("launch/manifest.json")).unwrap()).unwrap()
    }
}
