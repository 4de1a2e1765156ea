//! `clprobe` as a user runs it.

mod diff_runs;
mod doctor;
mod doctor_loaders;
mod dumps;
mod faulty_queries;
mod habits;
mod info;
mod installation;
mod kernels;
mod merge;
mod other_vendors;
mod saved_files;
mod survival;
mod trace;
mod trace_loaders;
mod trace_processes;
mod trace_report;
mod trace_sites;
mod two_loaders;

use std::process::Command;

use cl_property_tests::programs::workspace;

struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Ran {
    #[track_caller]
    fn of(command: &mut Command) -> Self {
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
    fn is(self, status: i32, parts: &[&str]) -> Self {
        let text = format!("{}{}", self.stdout, self.stderr);
        assert!(
            self.status == status && parts.iter().all(|part| text.contains(part)),
            "status {}:\n{text}",
            self.status
        );
        self
    }

    #[track_caller]
    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }
}

/// Runs it in `tests/data`.
#[track_caller]
fn clprobe(args: &[&str]) -> Ran {
    Ran::of(cl_property_tests::programs::clprobe(args).current_dir(workspace().join("tests/data")))
}
