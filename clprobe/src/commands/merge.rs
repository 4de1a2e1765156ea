//! `clprobe merge`: joins saved profiles.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use cl_profile::files::{FileId, is_stream};
use cl_profile::{ProcessStats, Timeline};
use cl_runtime::{Profile, SavedFile};

use super::claims::Claims;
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
    let mut claims = Claims::reading(&files)?;
    let reserved = outputs.files().map(|(file, format)| Ok((claims.write(file)?, format)));
    let reserved = reserved.collect::<Result<Vec<_>>>()?;
    let (mut merged, mut inputs) = (Profile::default(), Inputs::default());
    let (mut spans_left, mut opened) = (Timeline::MAX_SPANS, Ok(()));
    merged.extend(files.iter().zip((1..=files.len()).rev()).map_while(|(file, files_left)| {
        let mut profile = inputs.open(file).map_err(|error| opened = Err(error)).ok()?;
        if profile.commands.is_empty() && files.len() > 1 {
            name_the_empty(&mut profile, file);
        }
        // Each file gets its share of the spans, or the last ranks would have no timeline at all.
        profile.timeline.truncate(spans_left / files_left);
        spans_left -= profile.timeline.spans().len();
        Some(profile)
    }));
    opened?;
    merged.merge_depth = inputs.depth.saturating_add(1);
    outputs.files().try_for_each(|(file, _)| inputs.check_replaceable(file, &merged))?;
    reserved
        .into_iter()
        .try_for_each(|(mut file, format)| outputs.save(&merged, &mut file, format))?;
    output::print(outputs.view.report(&merged, &std::io::stdout()))?;
    Ok(ExitCode::SUCCESS)
}

/// Something that must be counted only once.
#[derive(PartialEq, Eq, Hash)]
enum Counted {
    File(FileId),
    /// A name has only the pid, which a container repeats in every run. The start and the figures
    /// tell such runs apart.
    Process {
        name: String,
        start_unix_ns: Option<i64>,
        count: u64,
        device_time: Duration,
    },
}

impl Counted {
    /// `None` for a process that adds nothing to any sum.
    fn process(process: &ProcessStats) -> Option<Self> {
        let ProcessStats { name, count, device_time, account, .. } = process;
        let start_unix_ns = account.as_ref().map(|account| account.start_unix_ns);
        let (name, count, device_time) = (name.clone(), *count, *device_time);
        (count > 0 || account.is_some()).then_some(Self::Process {
            name,
            start_unix_ns,
            count,
            device_time,
        })
    }
}

/// The profiles that have been read so far.
#[derive(Default)]
struct Inputs<'a> {
    counted: HashMap<Counted, &'a Path>,
    /// The greatest `merge_depth` among the profiles.
    depth: u32,
}

impl<'a> Inputs<'a> {
    fn open(&mut self, file: &'a Path) -> Result<Profile> {
        let (profile, name) = (Profile::open(file)?, file.display());
        let processes = profile.processes.iter().filter_map(Counted::process);
        let own = Vec::from_iter(FileId::of(file).map(Counted::File).into_iter().chain(processes));
        match own.iter().find_map(|it| self.counted.get_key_value(it)) {
            Some((Counted::File(_), _)) => {
                bail!("{name} is named twice, and would be counted twice")
            }
            Some((Counted::Process { name: process, .. }, first)) => bail!(
                "{process} is in both {} and {name}, and would be counted twice: leave one out",
                first.display()
            ),
            None => self.counted.extend(own.into_iter().map(|it| (it, file))),
        }
        self.depth = self.depth.max(profile.merge_depth);
        Ok(profile)
    }

    /// Catches `merge --json rank-*.json`, where the output's name was forgotten and the shell has
    /// put the first input in its place. An earlier result of such a merge may be replaced, unless it
    /// has ranks that `merged` lacks.
    fn check_replaceable(&self, output: &Path, merged: &Profile) -> Result<()> {
        let ranks = |profile: &Profile| {
            HashSet::<_>::from_iter(profile.processes.iter().filter_map(|it| it.rank))
        };
        let is_replaceable = is_stream(output)
            || match SavedFile::open(output) {
                Ok(SavedFile::Profile(earlier)) => {
                    earlier.merge_depth > self.depth && ranks(&earlier).is_subset(&ranks(merged))
                }
                Ok(SavedFile::Report(_)) => false,
                Err(_) => true,
            };
        ensure!(
            is_replaceable,
            "{} is not an earlier result of this merge, and would be lost: put the output file's name after the flag, or remove that file",
            output.display()
        );
        Ok(())
    }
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
