mod includes;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use cl_runtime::__tool::{Printable, read_text, with_unit};
use cl_runtime::{Entry, info};

use self::includes::Includes;
use super::DeviceChoice;
use crate::isolate::{Build, Job, KernelFacts, Message};
use crate::survey::Survey;
use crate::{inventory, output};

const MAX_SOURCE_MIB: u64 = 16;

/// Build a file of OpenCL C, and show its log or each kernel's arguments, limits and memory use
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
    let text = read_text(&args.file, MAX_SOURCE_MIB)?;
    anyhow::ensure!(
        !text.contains('\0'),
        "{}: it is not text, or is UTF-16 without a byte-order mark",
        args.file.display()
    );
    let includes = Includes::new(&args.file, &args.options)?;
    let survey = Survey::take(timeout)?;
    survey.report.problems.iter().for_each(output::note);
    let device =
        inventory::one(&survey.report, args.device.words.as_deref()).map_err(|why| anyhow!(why))?;

    // The log then names the user's file, and not the driver's temporary one.
    let file_name = plain_name(&args.file);
    let source = format!("#line 1 \"{file_name}\"\n{text}");
    let (options, folder) = (includes.options.clone(), includes.folder.clone());
    let job = Job::Build { device: device.position, source, options, folder };
    let mut run = survey.supervisor().run(&job)?;
    let mut build = match (run.fault, run.messages.pop()) {
        (_, Some(Message::Built(build))) => build,
        (Some(fault), _) => bail!("the driver of {} {fault}", device.label()),
        (_, Some(Message::Failed(error))) => bail!("on {}: {error}", device.label()),
        _ => bail!("the driver of {} gave no answer", device.label()),
    };
    build.log = includes.as_the_user_names_them(&build.log, &file_name);
    output::print_either(args.json, &build, || describe(&build))?;
    Ok(output::answer(build.error.is_none()))
}

fn plain_name(file: &Path) -> String {
    file.display()
        .to_string()
        .replace(|character: char| character.is_control() || "\\\"".contains(character), "/")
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
    for KernelFacts { signature, on_device, .. } in kernels {
        text += &format!("\n{}\n", Printable(signature));
        for (key, entry) in on_device {
            let shown = match (entry, info::find(key).and_then(|query| query.unit)) {
                (Entry::Value(value), Some(unit)) if value.as_u64().is_some() => {
                    with_unit(value.as_u64().unwrap_or_default().into(), unit)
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
