mod requirement;

use std::process::ExitCode;
use std::time::Duration;

use anstyle::AnsiColor;
use anyhow::Result;
use cl_profile::text::Printable;
use serde::Serialize;

use self::requirement::{Requirement, Shortfall};
use super::options::Lookup;
use crate::{inventory, output};

const AFTER_HELP: &str = "\
Requirements:
  2.0                        This version of OpenCL, or a later one
  cl_khr_fp64                An extension, or a feature such as __opencl_c_pipes
  image_support              A key whose value is true
  'global_mem_size >= 4GiB'  A comparison by >=, >, <=, <, = or !=
  'type = gpu'               For a list, = means that the list has this member
  'name ~ h200'              The value's text contains this

Example:
  clprobe check 3.0 cl_khr_fp64 'max_work_item_sizes[2] >= 64'";

/// Say which devices meet some requirements, and what the others lack
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The requirements. The answer is yes if one device meets them all
    #[arg(required = true, value_name = "REQUIREMENT")]
    requirements: Vec<String>,
    #[command(flatten)]
    lookup: Lookup,
}

#[derive(Serialize)]
struct Verdicts {
    met: bool,
    devices: Vec<Verdict>,
}

#[derive(Serialize)]
struct Verdict {
    position: String,
    name: String,
    #[serde(skip)]
    label: String,
    met: bool,
    lacks: Vec<String>,
    /// Whether the device fails no requirement, but a value that one needs is unknown or
    /// unreadable.
    #[serde(rename = "undecided")]
    is_undecided: bool,
}

pub fn run(args: Args, timeout: Duration) -> Result<ExitCode> {
    let report = args.lookup.report(timeout)?;
    let requirements = Requirement::parse_all(&args.requirements, &report)?;
    let devices = inventory::matching(&report, args.lookup.words());

    let mut verdicts = Vec::new();
    for device in devices.iter().flatten() {
        let shortfalls =
            requirements.iter().filter_map(|requirement| requirement.judge(device).transpose());
        let shortfalls: Vec<Shortfall> = shortfalls.collect::<Result<_>>()?;
        verdicts.push(Verdict {
            position: device.position.to_string(),
            name: device.text("CL_DEVICE_NAME"),
            label: device.name(),
            met: shortfalls.is_empty(),
            is_undecided: !shortfalls.is_empty() && shortfalls.iter().all(|one| one.is_unreadable),
            lacks: shortfalls.into_iter().map(|one| one.text).collect(),
        });
    }
    let verdicts = Verdicts { met: verdicts.iter().any(|verdict| verdict.met), devices: verdicts };
    output::print_either(args.lookup.json, &verdicts, || {
        verdicts.devices.iter().map(text).collect()
    })?;
    let is_undecided = !verdicts.met && verdicts.devices.iter().any(|verdict| verdict.is_undecided);
    anyhow::ensure!(
        !is_undecided,
        "cannot tell: a value that decides the answer could not be read"
    );
    anyhow::ensure!(
        verdicts.met || !report.may_lack_devices(),
        "cannot tell: the dump does not show every device"
    );
    devices
        .map_or_else(|why| inventory::none_fits(&report, why), |_| Ok(output::answer(verdicts.met)))
}

fn text(Verdict { position, label, met, lacks, is_undecided, .. }: &Verdict) -> String {
    let word = if *met {
        output::paint(AnsiColor::Green, "yes")
    } else if *is_undecided {
        output::paint(AnsiColor::Yellow, "?  ")
    } else {
        output::paint(AnsiColor::Red, "no ")
    };
    let lacks: String = lacks.iter().map(|lack| format!("       {}\n", Printable(lack))).collect();
    format!("{word}  {position} {label}\n{lacks}")
}
