mod includes;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, anyhow};
use cl_profile::text::Printable;
use cl_runtime::{Entry, info};

use self::includes::Includes;
use super::options::DeviceChoice;
use crate::isolate::{Build, Job, KernelFacts, NoAnswer};
use crate::source_file::{SourceFile, plain_name};
use crate::survey::Survey;
use crate::{inventory, output};

/// Build a file of OpenCL C, and show its log or each kernel's arguments, limits, memory and registers
#[derive(clap::Args)]
#[command(after_help = "Example:\n  clprobe kernels blur.cl -d gpu --options '-D RADIUS=4'")]
pub struct Args {
    /// Headers are looked for beside it, then in each -I folder, and then in the current folder
    file: PathBuf,
    /// The compiler's options
    #[arg(long, default_value = "", allow_hyphen_values = true, hide_default_value = true)]
    options: String,
    #[command(flatten)]
    device: DeviceChoice,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, timeout: Duration) -> Result<ExitCode> {
    let file = SourceFile::read(&args.file)?;
    let includes = Includes::new(&args.file, &args.options)?;
    let survey = Survey::take(timeout)?;
    survey.report.problems.iter().for_each(output::note);
    let device =
        inventory::one(&survey.report, args.device.words.as_deref()).map_err(|why| anyhow!(why))?;

    let source = file.text_as(&args.file);
    let (options, folder) = (includes.options.clone(), includes.folder.clone());
    let job = Job::Build { device: device.position, source, options, folder };
    let mut build: Build = survey.supervisor().ask(&job)?.map_err(|why| match why {
        NoAnswer::Failed(error) => anyhow!("on {}: {error}", device.label()),
        NoAnswer::Lost(how) => anyhow!("the driver of {} {how}", device.label()),
    })?;
    build.log = includes.as_the_user_names_them(&build.log, &plain_name(&args.file));
    output::print_either(args.json, &build, || describe(&build))?;
    Ok(output::answer(build.error.is_none()))
}

fn describe(Build { device, error, log, kernels }: &Build) -> String {
    let mut text = match error {
        Some(error) => format!("Did not build on {}: {error}\n", Printable(device)),
        None if kernels.is_empty() => {
            format!("Built on {}, and has no kernel\n", Printable(device))
        }
        None => format!("Built on {}\n", Printable(device)),
    };
    text.extend(log.lines().map(|line| format!("  {}\n", Printable(line.replace('\t', "    ")))));
    for KernelFacts { signature, registers, on_device, .. } in kernels {
        text += &format!("\n{}\n", Printable(signature));
        if let Some(registers) = registers {
            let (stores, loads) = (registers.spill_store_bytes, registers.spill_load_bytes);
            text += &format!("  {:48}{}\n", "Registers", registers.count);
            text += &format!("  {:48}{stores} bytes stored, {loads} loaded\n", "Spills");
        }
        for (key, entry) in on_device {
            let shown = match (entry, info::find(key).and_then(|query| query.unit)) {
                (Entry::Value(value), Some(unit)) if value.as_u64().is_some() => {
                    unit.show(value.as_u64().unwrap_or_default().into())
                }
                (Entry::Value(value), _) => value.to_string(),
                (Entry::Error(error), _) => format!("<error: {}>", Printable(error)),
                (Entry::Unsupported, _) => continue,
            };
            text += &format!("  {key:48}{shown}\n");
        }
    }
    text
}
