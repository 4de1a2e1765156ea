//! Runs a program with the checks on, and gives the verdict.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use cl_profile::json::write_pretty_json;
use clprobe_layer::protocol::sanitize::Checks;

use super::args::Args;
use super::text;
use crate::commands::claims::Claims;
use crate::commands::names::{for_this_rank, own_folder, own_name};
use crate::commands::outputs::write_reserved;
use crate::{output, tracer};

pub fn run(Args { nan, skip, json, out, command }: Args) -> Result<ExitCode> {
    let mut claims = Claims::reading(None::<PathBuf>)?;
    claims.leave_to(&command)?;
    let json = json.map(|name| claims.write(&own_name(&for_this_rank(&name)))).transpose()?;
    let out = out.as_deref().map(own_folder);
    let checks = Checks { finds_nan: nan, skipped: skip, captures: out.is_some() };
    let report = tracer::sanitize(&command, &checks, out.as_deref())?;
    if report.has_used_opencl {
        // One write, so that the reports of MPI's ranks do not mingle.
        let _ = std::io::stderr().write_all(text::of(&report, &checks).as_bytes());
    }
    let saved = json.map(|mut file| write_reserved(&mut file, |to| write_pretty_json(to, &report)));
    let is_unsaved = saved.and_then(Result::err).map(output::note).is_some();
    let is_all_checked =
        report.gaps.is_empty() && report.unchecked.iter().all(|it| checks.skips(&it.kernel));
    Ok(if !report.errors.is_empty() {
        output::answer(false)
    } else if !is_all_checked || (is_unsaved && report.exit_status == 0) {
        output::COULD_NOT_RUN.into()
    } else {
        report.exit_status.into()
    })
}
