use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use cl_runtime::Profile;
use cl_runtime::profile::Timeline;

use super::outputs::Outputs;
use crate::output;

/// Join saved profiles and their timelines, and show which process lags
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  clprobe merge rank-*.json --json all.json --timeline all.trace.json"
)]
pub struct Args {
    /// What `--json` saved
    #[arg(required = true, value_name = "PROFILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
}

pub fn run(Args { files, outputs }: Args) -> Result<ExitCode> {
    outputs.check(Path::to_owned)?;
    let (mut merged, mut seen) = (Profile::default(), HashSet::new());
    for (file, files_left) in files.iter().zip((1..=files.len()).rev()) {
        let mut profile = Profile::open(file)?;
        let is_new = seen.insert(file.canonicalize().unwrap_or(file.clone()));
        ensure!(is_new, "{} is named twice, and would be counted twice", file.display());
        // Each gets its share, or the last ranks would have no timeline at all.
        profile
            .timeline
            .truncate((Timeline::MAX_SPANS - merged.timeline.spans().len()) / files_left);
        merged.merge(profile);
    }
    outputs.files().try_for_each(|(file, format)| merged.save(file, format))?;
    output::print(merged)?;
    Ok(ExitCode::SUCCESS)
}
