//! Walks from the loader to a running kernel, and says where the chain breaks.

// Each module imports only from those above it.
mod finding;
mod unloadable;

mod registry;
#[cfg_attr(not(any(windows, target_os = "macos")), path = "system/linux.rs")]
#[cfg_attr(target_os = "macos", path = "system/macos.rs")]
#[cfg_attr(windows, path = "system/windows.rs")]
mod system;
mod vendors;

mod environment;
#[cfg(unix)]
mod nodes;

mod libraries;

mod clashes;

mod devices;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use self::clashes::Clashes;
use self::finding::{Finding, Level};
use crate::drivers::Family;
use crate::survey::Survey;
use crate::{drivers, output};

/// Find what is wrong with this machine's OpenCL, and say how to fix it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  clprobe doctor --json > doctor.json")]
pub struct Args {
    /// The folder of the GPUs' device nodes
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
    let findings = examine(&Survey::take(timeout)?, &args.dev)?;
    let diagnosis =
        Diagnosis { healthy: findings.iter().all(|one| one.level != Level::Problem), findings };
    output::print_either(args.json, &diagnosis, || {
        diagnosis.findings.iter().map(Finding::text).collect()
    })?;
    Ok(output::answer(diagnosis.healthy))
}

/// Explains, for the warnings of a trace, why the traced program created no context. `has_asked` is
/// true if the program asked for a type of device and a driver answered that there is none.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn why_no_device(has_asked: bool, timeout: Duration) -> Vec<String> {
    let Ok(survey) = Survey::take(timeout) else { return Vec::new() };
    let devices = survey.report.platforms.iter().flat_map(|platform| &platform.devices);
    let describe = |device: &cl_runtime::PropertyMap| {
        Some(format!("{} ({})", device.get("CL_DEVICE_NAME")?, device.get("CL_DEVICE_TYPE")?))
    };
    let devices = Vec::from_iter(devices.filter_map(describe)).join(", ");
    if !devices.is_empty() && !has_asked {
        return Vec::new();
    }
    let findings = examine(&survey, "/dev".as_ref()).unwrap_or_default();
    let problems =
        findings.iter().filter(|finding| finding.level == Level::Problem).map(Finding::sentence);
    let others = (!devices.is_empty()).then(|| {
        format!(
            "the program found no device of the type that it asked for: there is only {devices}"
        )
    });
    others.into_iter().chain(problems).collect()
}

#[cfg_attr(not(unix), allow(unused_variables, reason = "only Unix has device nodes"))]
fn examine(survey: &Survey, nodes: &Path) -> Result<Vec<Finding>> {
    let mut findings = vec![loader(survey)];
    findings.extend(environment::examine(survey));
    findings.extend(registry::examine(survey));
    let clashes = Clashes::examine(survey, &mut findings)?;
    #[cfg(unix)]
    findings.extend(nodes::examine(nodes, survey));
    devices::examine(survey, &clashes, &mut findings)?;
    Ok(findings)
}

fn loader(survey: &Survey) -> Finding {
    let Some(error) = &survey.loader_error else {
        let path = survey.report.host.get("CL_BINDING_LOADER").map(ToString::to_string);
        let rules = match survey.loader.family {
            Family::Other => "reads no .icd file".to_owned(),
            Family::Windows => "takes its drivers from the registry".to_owned(),
            _ => format!("is {}", survey.loader.name()),
        };
        let fact = format!("the loader is {}, which {rules}", path.unwrap_or_default());
        return Finding::ok("loader", fact);
    };
    let (cause, cure) = error.split_once(": install ").unwrap_or((error, "the loader again"));
    let cure = match drivers::variable("CL_RUNTIME_LIBRARY") {
        Some(_) => "unset CL_RUNTIME_LIBRARY, or make it name a loader".to_owned(),
        None => format!("install {cure}"),
    };
    Finding::problem("no-loader", cause, cure)
}
