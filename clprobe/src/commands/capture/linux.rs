use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use cl_profile::shown_bytes;
use cl_profile::table::{Align, table};
use clprobe_layer::protocol::capture::{Wanted, plain_name};

use super::args::Args;
use crate::capture::{Code, Manifest};
use crate::commands::names::own_folder;
use crate::output;
use crate::tracer::{self, Outcome};

/// The name under which the tracer counts the runs of command buffers.
const COMMAND_BUFFER: &str = "command buffer";

pub fn run(Args { kernel, launch, out, command }: Args) -> Result<ExitCode> {
    let out = own_folder(&out);
    let wanted = Wanted { kernel: plain_name(&kernel).to_owned(), launch };
    let (status, outcome) = tracer::capture(&command, wanted.clone(), &out)?;
    match &outcome {
        Ok(Outcome::Saved(manifest)) => tell_of(manifest, &out),
        Ok(Outcome::NeverRan { launches, warnings }) => {
            warnings.iter().for_each(output::note);
            tell_what_ran(&wanted, launches);
        }
        Err(error) => output::note(format_args!("{error:#}")),
    }
    let is_saved = matches!(outcome, Ok(Outcome::Saved(_)));
    Ok(ExitCode::from(if !is_saved && status == 0 { output::COULD_NOT_RUN } else { status }))
}

fn tell_of(manifest: &Manifest, out: &Path) {
    let Manifest { kernel, launch, device, code, memory, .. } = manifest;
    let bytes = shown_bytes(memory.iter().map(|block| block.before.bytes as u64).sum());
    let code = match code {
        Code::Source { .. } => "source",
        Code::Il { .. } => "IL",
        Code::Binary { .. } => "binary",
    };
    let out = out.display();
    output::note(format_args!(
        "saved launch {launch} of {kernel} on {device} in {out}, with its {code} and {bytes} of memory"
    ));
    let headers = manifest.code.units().iter().flat_map(|unit| &unit.headers);
    let headers = Vec::from_iter(headers.map(ToString::to_string));
    if !headers.is_empty() {
        output::note(format_args!("it has copies of these headers: {}", headers.join(", ")));
    }
    if manifest.has_global_variables {
        output::note(
            "the program has global variables, which cannot be captured: a replay cannot tell whether an edit is right",
        );
    }
    if !manifest.has_results() {
        output::note("the launch never ended, so the capture has its inputs and no results");
    }
}

fn tell_what_ran(Wanted { kernel, launch }: &Wanted, launches: &BTreeMap<String, u64>) {
    if launches.contains_key(COMMAND_BUFFER) {
        output::note("the program ran a command buffer, whose launches cannot be captured");
    }
    let kernels = Vec::from_iter(launches.iter().filter(|(name, _)| *name != COMMAND_BUFFER));
    match launches.get(kernel) {
        Some(count) => {
            output::note(format_args!("{kernel} has no launch {launch}: its last was {count}"))
        }
        None if kernels.is_empty() => {
            output::note(format_args!("{kernel} never ran, nor did any other kernel"))
        }
        None => {
            output::note(format_args!("{kernel} never ran. These did:"));
            let rows = kernels.iter().map(|(name, count)| [count.to_string(), name.to_string()]);
            let table = table([("Launches", Align::Right), ("Kernel", Align::Left)], rows);
            let _ = std::io::stderr().write_all(table.as_bytes());
        }
    }
}
