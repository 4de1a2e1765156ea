//! Runs a trace, and saves and prints its results.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use cl_profile::Settings;
use cl_runtime::Profile;
use clprobe_layer::protocol;

use super::args::Args;
use crate::commands::claims::Claims;
use crate::commands::doctor;
use crate::commands::names::{filled_in, for_this_rank, has_rank};
use crate::output;
use crate::tracer::{self, Request, Trace, Traced};

/// `timeout` limits the drivers that are asked why the program found no device.
pub fn run(args: Args, timeout: Duration) -> Result<ExitCode> {
    let Args { outputs, sample, since, until, deep, log, config, command } = args;
    let named_config = || std::env::var_os(Settings::VARIABLE).map(PathBuf::from);
    let mut claims = Claims::reading(config.clone().or_else(named_config))?;
    claims.leave_to(&command)?;
    let mut settings = match config {
        Some(file) => Settings::open(file)?,
        None => Settings::from_env()?.unwrap_or_default(),
    };
    settings.sample = sample.unwrap_or(settings.sample);
    if settings.paused {
        output::note("`paused` is ignored, because a traced program cannot start the profiler");
    }
    let window = since.unwrap_or(Duration::ZERO)..until.unwrap_or(Duration::MAX);
    ensure!(!window.is_empty(), "--until must be later than --since");
    let own_name = |name: &Path| filled_in(name, std::process::id(), None);
    let log = log.map(|name| own_name(&for_this_rank(&name)));
    log.as_deref().map(|file| claims.write(file)).transpose()?;
    // The files of `apart` get their names from the processes, which are not known yet.
    let (mut apart, mut together, mut reserved) = (Vec::new(), Vec::new(), BTreeMap::new());
    for (name, format) in outputs.files() {
        let name = for_this_rank(name);
        let file = claims.write(&own_name(&name))?;
        if own_name(&name) == name {
            together.push((file, format));
        } else {
            reserved.insert(own_name(&name), file);
            apart.push((name, format));
        }
    }
    let request = Request {
        settings,
        caps_each_process: !apart.is_empty(),
        window: (window != (Duration::ZERO..Duration::MAX)).then_some(window),
        is_deep: deep,
        log,
        ..Request::default()
    };
    let Trace { status, wall, mut processes, may_lack_device, logged } =
        tracer::trace(&command, &request)?;
    if may_lack_device {
        let causes =
            doctor::why_no_device(processes.iter().any(|it| it.has_found_nothing), timeout);
        processes[0].profile.warnings.extend(causes);
    }
    processes.iter_mut().for_each(|it| it.profile.exit_status = (status != 0).then_some(status));
    let onlookers = take_onlookers(&mut processes);
    if outputs.files().any(|(name, _)| has_rank(name)) {
        processes.iter_mut().for_each(warn_if_unranked);
    }
    let mut saved = vec![logged];
    for (name, format) in apart {
        for (path, parts) in by_file(&processes, &name) {
            let profile = joined(parts, Duration::ZERO, &request.settings);
            let file = reserved.remove(&path).map_or_else(|| claims.write(&path), Ok);
            saved.push(file.and_then(|file| outputs.save(&profile, file, format)));
        }
    }
    let parts = processes.into_iter().map(|traced| traced.profile).chain(onlookers);
    let whole = joined(parts.collect(), wall, &request.settings);
    saved.extend(together.into_iter().map(|(file, format)| outputs.save(&whole, file, format)));

    // One write, so that the reports of MPI's ranks do not mingle.
    let table = format!("\n{}", outputs.view.report(&whole, &std::io::stderr()));
    let _ = std::io::stderr().write_all(table.as_bytes());
    let failures = saved.into_iter().filter_map(Result::err).map(output::note).count();
    Ok(ExitCode::from(if failures > 0 && status == 0 { output::COULD_NOT_RUN } else { status }))
}

/// Removes the processes that only made queries while others worked, as `mpirun` does. Their calls
/// count, but they are not listed and get no file.
fn take_onlookers(processes: &mut Vec<Traced>) -> Vec<Profile> {
    let is_any_working = processes.iter().any(|it| it.has_worked);
    let onlookers = processes.extract_if(.., |it| is_any_working && !it.has_worked);
    let unlisted = |Traced { mut profile, .. }| {
        profile
            .processes
            .retain(|it| it.account.as_ref().is_some_and(|it| !it.interrupted.is_empty()));
        profile
    };
    onlookers.map(unlisted).collect()
}

fn warn_if_unranked(Traced { rank, profile, .. }: &mut Traced) {
    if rank.or_else(protocol::rank).is_none() {
        let warning = "a process has no rank, so {rank} in its file name becomes `pid` and its process id: if your launcher numbers its ranks, copy the number to the variable PMI_RANK";
        profile.warnings.push(warning.to_owned());
    }
}

/// Processes for which the name comes out the same share a file.
fn by_file(processes: &[Traced], name: &Path) -> BTreeMap<PathBuf, Vec<Profile>> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for Traced { pid, rank, profile, .. } in processes {
        files.entry(filled_in(name, *pid, *rank)).or_default().push(profile.clone());
    }
    files
}

/// Merges profiles. Each gets an equal share of the timeline's cap, and of what shorter timelines
/// leave over.
fn joined(mut parts: Vec<Profile>, wall: Duration, settings: &Settings) -> Profile {
    let mut timelines = Vec::from_iter(parts.iter_mut().map(|part| &mut part.timeline));
    timelines.sort_by_cached_key(|timeline| Reverse(timeline.spans().len()));
    let mut room = settings.timeline;
    while let Some(shortest) = timelines.pop() {
        shortest.truncate(room / (timelines.len() + 1));
        room -= shortest.spans().len();
    }
    let mut whole = Profile::default();
    whole.wall = wall;
    whole.extend(parts);
    whole
}
