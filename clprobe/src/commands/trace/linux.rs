//! Runs a trace, and saves and prints its results.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use cl_profile::{Settings, shown_time};
use cl_runtime::Profile;

use super::args::Args;
use super::files::{Files, Moment, Saved};
use crate::commands::claims::Claims;
use crate::commands::doctor;
use crate::commands::names::{for_this_rank, own_name};
use crate::commands::outputs::Outputs;
use crate::commands::words::counted;
use crate::output;
use crate::tracer::{self, Interim, Replacements, Request, Trace, With};

/// `timeout` limits the drivers that are asked why the program found no device.
pub fn run(args: Args, timeout: Duration) -> Result<ExitCode> {
    let Args { outputs, sample, since, until, deep, log, config, with, command } = args;
    let named_config = || std::env::var_os(Settings::VARIABLE).map(PathBuf::from);
    let mut claims =
        Claims::reading(config.clone().or_else(named_config).into_iter().chain(with.clone()))?;
    let with = with.as_deref().map(With::open).transpose()?;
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
    let log = log.map(|name| own_name(&for_this_rank(&name)));
    log.as_deref().map(|file| claims.write(file)).transpose()?;
    let mut files = Files::claim(&outputs, claims, settings.timeline)?;
    let request = Request {
        settings,
        window: (window != (Duration::ZERO..Duration::MAX)).then_some(window),
        is_deep: deep,
        log,
        ..Request::default()
    };
    let interim = &mut |so_far| save_interim(so_far, &mut files, &outputs);
    let (trace, replacements, aim) = match &with {
        Some(with) => tracer::trace_with(with, &command, request, interim)
            .map(|(trace, it, aim)| (trace, Some(it), aim))?,
        None => (tracer::trace(&command, &request, interim)?, None, Ok(())),
    };
    let Trace { status, wall, mut processes, may_lack_device, logged, .. } = trace;
    if may_lack_device {
        let causes =
            doctor::why_no_device(processes.iter().any(|it| it.has_found_nothing), timeout);
        processes[0].profile.warnings.extend(causes);
    }
    processes.iter_mut().for_each(|it| it.profile.exit_status = (status != 0).then_some(status));
    let Saved { whole, files } = files.save(processes, wall, Moment::AtEnd);
    print_report(&whole, &outputs);
    replacements.iter().for_each(tell_of);
    let errors = files.into_iter().filter_map(Result::err).chain(logged.err()).chain(aim.err());
    let has_failed = errors.map(|error| output::note(format_args!("{error:#}"))).count() > 0;
    Ok(ExitCode::from(if has_failed && status == 0 { output::COULD_NOT_RUN } else { status }))
}

fn tell_of(replacements: &Replacements) {
    for ((kernel, cause), count) in replacements {
        let launches = counted(*count, "launch", "launches");
        match cause {
            None => output::note(format_args!("replaced {launches} of {kernel}")),
            Some(cause) => {
                output::note(format_args!("left {launches} of {kernel} unchanged: {cause}"))
            }
        }
    }
    if replacements.keys().all(|(_, cause)| cause.is_some()) {
        output::note("replaced 0 launches");
    }
}

/// Writes the files of a program that is still running. Without any, the report is all there is to give.
fn save_interim(Interim { processes, wall }: Interim, files: &mut Files<'_>, outputs: &Outputs) {
    if processes.is_empty() {
        return output::note("nothing has been traced so far");
    }
    let Saved { whole, files } = files.save(processes, wall, Moment::WhileRunning);
    if files.is_empty() {
        print_report(&whole, outputs);
    }
    for file in files {
        match file {
            Ok(path) => output::note(format_args!(
                "{} has the trace of {}",
                path.display(),
                shown_time(wall, None)
            )),
            Err(error) => output::note(error),
        }
    }
}

fn print_report(profile: &Profile, outputs: &Outputs) {
    // One write, so that the reports of MPI's ranks do not mingle.
    let table = format!("\n{}", outputs.view.report(profile, &std::io::stderr()));
    let _ = std::io::stderr().write_all(table.as_bytes());
}
