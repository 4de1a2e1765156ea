//! The tools that a replay can run under.

use std::ffi::OsString;
use std::fs;
use std::process::ExitStatus;

use anyhow::Result;
use serde::Serialize;

use crate::private_folder::PrivateFolder;

/// The exit status that compute-sanitizer is told to use if it finds an error.
const FOUND_ERRORS: i32 = 97;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tool {
    /// NVIDIA's hardware counters
    Ncu,
    /// NVIDIA's checker of out-of-bounds accesses, or with `-- --tool racecheck` of data races
    ComputeSanitizer,
    /// A simulator that finds out-of-bounds accesses, data races and uninitialised values, on any machine
    Oclgrind,
}

/// The errors that a checker could find in the program, and cannot find in a replay.
pub const BEYOND_A_REPLAY: &str = "A replay cannot show reads of a buffer that the program never wrote, \
since it fills each buffer first. Nor can it show a race with another command, or a wrong call of the host.";

/// One run of a tool, which writes its report to a temporary file.
pub struct Watch {
    tool: Tool,
    folder: PrivateFolder,
    flags: Vec<OsString>,
}

#[derive(Serialize)]
pub struct Findings {
    pub name: Tool,
    pub found_errors: bool,
    pub log: String,
    /// The tool's exit status, if the tool itself failed.
    #[serde(skip)]
    pub failure: Option<ExitStatus>,
}

impl Tool {
    pub fn program(self) -> &'static str {
        match self {
            Self::Ncu => "ncu",
            Self::ComputeSanitizer => "compute-sanitizer",
            Self::Oclgrind => "oclgrind",
        }
    }

    pub fn needs_cuda(self) -> bool {
        self != Self::Oclgrind
    }
}

impl Watch {
    pub fn new(tool: Tool, flags: &[OsString]) -> Result<Self> {
        Ok(Self { tool, folder: PrivateFolder::temporary()?, flags: flags.to_vec() })
    }

    /// The tool's command line, to which the worker's is appended.
    pub fn command(&self) -> Vec<OsString> {
        let found_errors = FOUND_ERRORS.to_string();
        let ours: &[&str] = match self.tool {
            Tool::Ncu => &["--profile-from-start", "off", "--log-file"],
            // Without padding, an access just past one buffer would land in the next, unnoticed.
            // The host's backtrace is left out, because it would show only clprobe's code.
            Tool::ComputeSanitizer => &[
                "--error-exitcode",
                &found_errors,
                "--padding",
                "4096",
                "--show-backtrace",
                "device",
                "--log-file",
            ],
            Tool::Oclgrind => &[
                "--data-races",
                "--uniform-writes",
                "--uninitialized",
                "--max-errors",
                "10",
                "--log",
            ],
        };
        let ours =
            [self.tool.program()].into_iter().chain(ours.iter().copied()).map(OsString::from);
        ours.chain([self.folder.path().join("log").into()]).chain(self.flags.clone()).collect()
    }

    pub fn findings(&self, status: Option<ExitStatus>) -> Findings {
        let log = fs::read(self.folder.path().join("log")).unwrap_or_default();
        let log = String::from_utf8_lossy(&log).trim().to_owned();
        let found_errors = match self.tool {
            Tool::Ncu => false,
            Tool::ComputeSanitizer => status.and_then(|status| status.code()) == Some(FOUND_ERRORS),
            Tool::Oclgrind => !log.is_empty(),
        };
        let failure = status.filter(|status| !status.success() && !found_errors);
        Findings { name: self.tool, found_errors, log, failure }
    }
}
