//! `clprobe diff`: compares two reports, or two sets of profiles.

// Each module imports only from those above it.
mod faults;
mod overview;
mod reports;

mod runs;

mod page;
mod pairing;
mod verdict;

mod gate;

mod profiles;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use cl_runtime::{Report, SavedFile};

use self::profiles::Options;
use self::runs::Runs;
use super::claims::Claims;

/// Compare two reports by property, or two profiles by command
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  clprobe diff laptop.json server.json\n  clprobe diff main.json branch.json --threshold 10%\n  clprobe diff main-runs/ branch-runs/ --threshold 10%\n  clprobe diff main.json branch.json --html > diff.html"
)]
pub struct Args {
    /// The earlier file, or a folder with a profile of each run
    before: PathBuf,
    /// The later file, or a folder with a profile of each run
    after: PathBuf,
    /// For reports: also compare values that change between reads, such as handles and free memory
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    options: Options,
}

pub fn run(Args { before: path, after, all, options }: Args) -> Result<ExitCode> {
    Claims::reading([&path, &after])?;
    let Options { threshold, by, json, html, .. } = options;
    let before = match (!path.is_dir()).then(|| SavedFile::open(&path)).transpose()? {
        Some(SavedFile::Report(before)) => {
            let is_for_profiles = threshold.is_some() || by.is_some() || html;
            ensure!(!is_for_profiles, "--html, --threshold and --by are for profiles");
            return reports::compare(&before, &Report::open(after)?, all, json);
        }
        Some(SavedFile::Profile(before)) => Runs::default().with(&path, *before, html),
        None => Runs::open(&path, html)?,
    };
    ensure!(!all, "--all is for reports");
    profiles::compare([before, Runs::open(&after, html)?], options)
}
