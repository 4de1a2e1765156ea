//! Running `clprobe trace` in a folder of its own.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use cl_profile::Account;
use cl_runtime::Profile;
use cl_runtime::profile::{CommandStats, HostStats, Site};
use tempfile::TempDir;

use crate::programs::{built, clprobe, compile_library, interruptible};

/// A `clprobe trace` that saves `profile.json`.
#[derive(Debug)]
pub struct Tracer {
    /// The tool, to which the program is yet to be added.
    pub command: Command,
    folder: TempDir,
}

/// What a trace left.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Traced {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    pub profile: Profile,
}

impl Tracer {
    /// With these flags.
    pub fn new(flags: &[&str]) -> Self {
        let (folder, mut command) = (tempfile::tempdir().unwrap(), clprobe(&["trace"]));
        command.args(["--json", "profile.json"]).args(flags).arg("--").current_dir(&folder);
        std::fs::create_dir(folder.path().join("tmp")).unwrap();
        command.env("TMPDIR", folder.path().join("tmp")).stdin(Stdio::piped());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        Self { command, folder }
    }

    /// Adds a scenario of the program `traced`.
    pub fn of(mut self, scenario: &str) -> Self {
        self.command.arg(built("traced")).args(scenario.split(' '));
        self
    }

    /// Adds to the program's command line.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Puts a layer of `tests/stand_ins` between ours and the driver.
    pub fn over(self, source: &str) -> Self {
        let layer = self.path("their layer.so");
        compile_library(source, &layer);
        self.env("OPENCL_LAYERS", layer)
    }

    /// A path in the folder where the tool runs.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The tool's own folders that exist now.
    pub fn leftovers(&self) -> Vec<PathBuf> {
        let entries = std::fs::read_dir(self.path("tmp")).unwrap().map(Result::unwrap);
        let ours =
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("clprobe"));
        ours.map(|entry| entry.path()).collect()
    }

    /// Starts the tool.
    pub fn spawn(&mut self) -> Child {
        interruptible(&mut self.command).spawn().unwrap()
    }

    /// Waits for a tool that was started, which must leave a profile and nothing else of its own.
    #[track_caller]
    pub fn outcome(&self, tool: Child) -> Traced {
        let output = tool.wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
        let profile = Profile::open(self.path("profile.json"))
            .unwrap_or_else(|error| panic!("{error}\n{stderr}"));
        assert_eq!(self.leftovers(), [] as [PathBuf; 0]);
        Traced { status: output.status.code().unwrap(), stdout, stderr, profile }
    }

    /// Runs the tool to its end.
    #[track_caller]
    pub fn run(&mut self) -> Traced {
        let tool = self.spawn();
        self.outcome(tool)
    }
}

impl Traced {
    /// The one row of that name.
    #[track_caller]
    pub fn row(&self, name: &str) -> &CommandStats {
        let mut rows = self.profile.commands.iter().filter(|row| row.name == name);
        let (row, other) = (rows.next(), rows.next());
        row.filter(|_| other.is_none())
            .unwrap_or_else(|| panic!("not one row of {name}:\n{}", self.stderr))
    }

    /// The host's row of that function.
    #[track_caller]
    pub fn calls(&self, function: &str) -> &HostStats {
        self.profile.host.iter().find(|row| row.name == function).expect(&self.stderr)
    }

    /// That of the first process.
    pub fn account(&self) -> &Account {
        self.profile.processes[0].account.as_ref().unwrap()
    }

    /// The name that `mistakes.rs` has printed for the site's line, or nothing.
    pub fn name_of(&self, site: &Option<Site>) -> &str {
        let place = site.as_ref().map(Site::to_string).unwrap_or_default();
        let mut names = self.stdout.lines().filter_map(|line| line.split_once(' '));
        names
            .find(|(_, line)| place.ends_with(&format!("(mistakes.rs:{line})")))
            .map_or("", |(name, _)| name)
    }

    /// The exit status, and how many launches of `increment` were counted and timed.
    #[track_caller]
    pub fn counts(&self) -> (i32, u64, u64) {
        (self.status, self.row("increment").count, self.row("increment").times.timed)
    }

    /// Asserts that both the table and the saved profile have a warning with these words.
    #[track_caller]
    pub fn assert_warns(&self, words: &str) {
        let is_saved = self.profile.warnings.iter().any(|warning| warning.contains(words));
        assert!(is_saved && self.stderr.contains(words), "no {words:?} in:\n{}", self.stderr);
    }
}

/// Waits until the program says that it waits. Returns its id, and the rest of that line.
pub fn until_waiting(tool: &mut Child) -> (u32, String) {
    let mut line = String::new();
    BufReader::new(tool.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    let (pid, rest) = line.strip_prefix("waiting ").and_then(|it| it.split_once(' ')).expect(&line);
    (pid.parse().unwrap(), rest.to_owned())
}

/// Lets a waiting program go on.
pub fn resume(tool: &mut Child) {
    writeln!(tool.stdin.as_mut().unwrap()).unwrap();
}

/// Sends a signal to a process, or with a negative id to a group.
#[cfg(unix)]
#[track_caller]
pub fn signal(signal: i32, target: i64) {
    // SAFETY: this only sends a signal, to a process that the test started.
    assert_eq!(unsafe { libc::kill(target as i32, signal) }, 0);
}
