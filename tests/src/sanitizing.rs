//! Running `clprobe sanitize`.

use std::ffi::OsStr;

use serde_json::Value;

use crate::programs::{built, clprobe};

/// What a checked run left.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Sanitized {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    pub report: Value,
}

impl Sanitized {
    /// Checks a program with these flags.
    #[track_caller]
    pub fn run(flags: &[&str], program: impl AsRef<OsStr>, arguments: &[&str]) -> Self {
        let (folder, mut tool) = (tempfile::tempdir().unwrap(), clprobe(&["sanitize"]));
        let json = folder.path().join("report.json");
        tool.arg("--json").arg(&json).args(flags).arg("--").arg(program).args(arguments);
        let output = tool.env("POCL_DEVICES", "pthread").output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
        let report = serde_json::from_slice(&std::fs::read(json).expect(&stderr)).unwrap();
        Self { status: output.status.code().unwrap(), stdout, stderr, report }
    }

    /// Checks a scenario of the program `traced`.
    #[track_caller]
    pub fn scenario(flags: &[&str], words: &str) -> Self {
        Self::run(flags, built("traced"), &Vec::from_iter(words.split(' ')))
    }

    /// The run's only error.
    #[track_caller]
    pub fn error(&self) -> &Value {
        let errors = self.report["errors"].as_array().unwrap();
        assert_eq!((errors.len(), self.status), (1, 1), "{}", self.stderr);
        &errors[0]
    }

    /// The line that the program has printed under this name, or null.
    pub fn line_of(&self, name: &str) -> Value {
        let line =
            self.stdout.lines().find_map(|it| it.strip_prefix(name)?.trim().parse::<u32>().ok());
        line.into()
    }
}
