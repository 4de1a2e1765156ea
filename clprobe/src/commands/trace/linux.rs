use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use cl_runtime::Profile;
use cl_runtime::profile::{Format, Settings};

use super::Args;
use crate::output;
use crate::tracer::{self, Cap, Trace, Traced};

pub fn run(Args { outputs, sample, config, command }: Args) -> Result<ExitCode> {
    let mut settings = match config {
        Some(file) => Settings::open(file)?,
        None => Settings::from_env()?.unwrap_or_default(),
    };
    settings.sample = sample.unwrap_or(settings.sample);
    if settings.paused {
        output::note("`paused` is ignored, because a traced program cannot start the profiler");
    }
    outputs.check(|name| filled_in(name, std::process::id(), None))?;

    let (apart, together): (Vec<_>, Vec<_>) =
        outputs.files().partition(|(name, _)| filled_in(name, 0, None) != **name);
    let cap = if apart.is_empty() { Cap::AllProcesses } else { Cap::EachProcess };
    let Trace { status, mut processes } = tracer::trace(&command, &settings, cap)?;
    if outputs.files().any(|(name, _)| name.to_string_lossy().contains("{rank}")) {
        processes.iter_mut().for_each(warn_if_unranked);
    }
    let save =
        |profile: &Profile, file: &Path, format| outputs.shown(profile, format).save(file, format);
    let mut saved = Vec::new();
    for (name, format) in apart {
        let files = by_file(&processes, name).into_iter();
        saved.extend(files.map(|(file, parts)| save(&joined(parts, &settings), &file, format)));
    }
    let whole = joined(processes.into_iter().map(|traced| traced.profile).collect(), &settings);
    saved.extend(together.into_iter().map(|(name, format)| save(&whole, name, format)));

    // One write, so that the tables of MPI's ranks do not mingle.
    let table = format!("\n{}", outputs.shown(&whole, Format::Table));
    let _ = std::io::stderr().write_all(table.as_bytes());
    let failures = saved.into_iter().filter_map(Result::err).map(output::note).count();
    Ok(ExitCode::from(if failures > 0 && status == 0 { output::COULD_NOT_RUN } else { status }))
}

fn warn_if_unranked(Traced { rank, profile, .. }: &mut Traced) {
    if rank.or_else(tracer::rank).is_none() {
        let warning = "a process has no rank, so its {rank} is `pid` and its id: if its launcher has ranks, copy them to PMI_RANK";
        profile.warnings.push(warning.to_owned());
    }
}

/// Processes for which the name comes out the same share a file.
fn by_file(processes: &[Traced], name: &Path) -> BTreeMap<PathBuf, Vec<Profile>> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for Traced { pid, rank, profile } in processes {
        files.entry(filled_in(name, *pid, *rank)).or_default().push(profile.clone());
    }
    files
}

/// Each part gets an equal share of the timeline, and of what shorter ones leave over.
fn joined(mut parts: Vec<Profile>, settings: &Settings) -> Profile {
    let mut timelines = Vec::from_iter(parts.iter_mut().map(|part| &mut part.timeline));
    timelines.sort_by_cached_key(|timeline| Reverse(timeline.spans().len()));
    let mut room = settings.timeline;
    while let Some(shortest) = timelines.pop() {
        shortest.truncate(room / (timelines.len() + 1));
        room -= shortest.spans().len();
    }
    let mut whole = Profile::default();
    whole.extend(parts);
    whole
}

/// Ranks of a launcher that we do not know would all overwrite one file, if each were called 0.
fn filled_in(name: &Path, pid: u32, rank: Option<u32>) -> PathBuf {
    let rank = rank.or_else(tracer::rank).map_or(format!("pid{pid}"), |rank| rank.to_string());
    let fill = |name: &str| name.replace("{pid}", &pid.to_string()).replace("{rank}", &rank);
    name.to_str().map_or_else(|| name.to_owned(), |name| fill(name).into())
}
