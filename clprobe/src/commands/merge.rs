//! `clprobe merge`: joins saved profiles.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use cl_profile::{ProcessStats, Timeline};
use cl_runtime::Profile;

use super::outputs::Outputs;
use crate::output;

/// Join saved profiles and their timelines, and show which process lags
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  clprobe merge rank-*.json --json all.json --timeline all.trace.json"
)]
pub struct Args {
    /// Profiles that `--json` saved
    #[arg(required = true, value_name = "PROFILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
}

pub fn run(Args { files, outputs }: Args) -> Result<ExitCode> {
    outputs.check(None, Path::to_owned)?;
    let mut seen = HashSet::new();
    for file in &files {
        let is_new = seen.insert(file.canonicalize().unwrap_or(file.clone()));
        ensure!(is_new, "{} is named twice, and would be counted twice", file.display());
    }
    let (mut merged, mut spans_left, mut opened) =
        (Profile::default(), Timeline::MAX_SPANS, Ok(()));
    merged.extend(files.iter().zip((1..=files.len()).rev()).map_while(|(file, files_left)| {
        let mut profile = Profile::open(file).map_err(|error| opened = Err(error)).ok()?;
        if profile.commands.is_empty() && files.len() > 1 {
            name_the_empty(&mut profile, file);
        }
        // Each file gets its share of the spans, or the last ranks would have no timeline at all.
        profile.timeline.truncate(spans_left / files_left);
        spans_left -= profile.timeline.spans().len();
        Some(profile)
    }));
    opened?;
    outputs.files().try_for_each(|(file, format)| outputs.save(&merged, file, format))?;
    output::print(outputs.view.report(&merged, &std::io::stdout()))?;
    Ok(ExitCode::SUCCESS)
}

/// Puts the process's name before an empty profile's warnings, which would otherwise seem to be
/// about all the files. A file that names no process is called by its path.
fn name_the_empty(Profile { processes, warnings, .. }: &mut Profile, file: &Path) {
    if processes.is_empty() {
        processes.push(ProcessStats::default());
        processes[0].name = file.display().to_string();
    }
    warnings.iter_mut().for_each(|warning| *warning = format!("{}: {warning}", processes[0].name));
}
