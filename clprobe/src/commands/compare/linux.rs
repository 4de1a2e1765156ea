//! Runs a program beside its reference, and gives the verdict.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use cl_profile::json::write_pretty_json;
use cl_source::options::BuildOptions;
use clprobe_layer::protocol::capture::plain_name;
use clprobe_layer::protocol::compare::Chosen;

use super::args::Args;
use super::devices::Devices;
use super::referee::Referee;
use super::report::Report;
use super::saving::Saver;
use super::text;
use crate::commands::claims::Claims;
use crate::commands::names::{for_this_rank, own_folder, own_name};
use crate::commands::outputs::write_reserved;
use crate::{output, tracer};

pub fn run(args: Args, timeout: Duration) -> Result<ExitCode> {
    let mut claims = Claims::reading(None::<PathBuf>)?;
    claims.leave_to(&args.command)?;
    let json =
        args.json.as_ref().map(|name| claims.write(&own_name(&for_this_rank(name)))).transpose()?;
    let mut saver = Saver::new(args.out.as_deref().map(own_folder))?;
    args.options.as_deref().map(BuildOptions::parse).transpose()?;
    let devices = Devices::survey(args.device.words.clone(), args.options.is_some(), timeout)?;
    let mut patterns = Vec::from_iter(args.kernels.iter().map(|it| plain_name(it).to_owned()));
    patterns.extend(patterns.is_empty().then(|| "*".to_owned()));
    let chosen = Chosen { patterns };

    let (ended, tally) = tracer::compare::run(&args.command, &chosen, |inbox, codes, folder| {
        Referee::new(&args, &devices, codes, folder, &mut saver).judge_all(inbox)
    })?;
    let report = Report::new(tally, ended, &chosen);
    // One write, so that the reports of MPI's ranks do not mingle.
    let _ = std::io::stderr().write_all(text::of(&report, args.options.as_deref()).as_bytes());
    match saver.finish() {
        Ok(saved) => saved.into_iter().for_each(output::note),
        Err(error) => output::note(format_args!("cannot save the launch: {error:#}")),
    }
    let saved = json.map(|mut file| write_reserved(&mut file, |to| write_pretty_json(to, &report)));
    let is_unsaved = saved.and_then(Result::err).map(output::note).is_some();
    let is_all_compared =
        report.unchecked.is_empty() && report.unsteady.is_empty() && report.gaps.is_empty();
    Ok(if !report.differing.is_empty() {
        output::answer(false)
    } else if !is_all_compared || (is_unsaved && report.exit_status == 0) {
        output::COULD_NOT_RUN.into()
    } else {
        report.exit_status.into()
    })
}
