//! Walks from the loader to a running kernel, and says where the chain breaks.

mod devices;
mod environment;
mod finding;
mod libraries;
mod nodes;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use self::finding::{Finding, Level};
use crate::survey::Survey;
use crate::{drivers, output};

/// Find what is wrong with this machine's OpenCL, and say how to cure it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  clprobe doctor --json > doctor.json")]
pub struct Args {
    /// Where the device nodes are
    #[arg(long, value_name = "FOLDER", default_value = "/dev")]
    dev: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Diagnosis {
    healthy: bool,
    findings: Vec<Finding>,
}

pub fn run(args: Args, timeout: Duration) -> Result<ExitCode> {
    let (listed, survey) = (drivers::listed(), Survey::take(timeout)?);
    let mut findings = vec![loader(&survey)];
    findings.extend(environment::examine(&listed));
    findings.extend(libraries::examine(&listed, &survey, timeout)?);
    findings.extend(nodes::examine(&args.dev));
    findings.extend(devices::examine(&survey)?);

    let diagnosis =
        Diagnosis { healthy: findings.iter().all(|one| one.level != Level::Problem), findings };
    output::print_either(args.json, &diagnosis, || {
        diagnosis.findings.iter().map(Finding::text).collect()
    })?;
    Ok(output::answer(diagnosis.healthy))
}

fn loader(survey: &Survey) -> Finding {
    let Some(error) = &survey.loader_error else {
        let path = survey.report.host.get("CL_BINDING_LOADER").map(ToString::to_string);
        return Finding::ok("loader", format!("the loader is {}", path.unwrap_or_default()));
    };
    let (cause, cure) = error.split_once(": install ").unwrap_or((error, "the loader again"));
    let cure = match drivers::variable("CL_RUNTIME_LIBRARY") {
        Some(_) => "unset CL_RUNTIME_LIBRARY, or make it name a loader".to_owned(),
        None => format!("install {cure}"),
    };
    Finding::problem("no-loader", cause, cure)
}
