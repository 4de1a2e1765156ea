//! The platforms, and a small kernel on each device.

use anyhow::Result;

use super::system::CHECK_THE_HARDWARE;
use super::{Clashes, Finding, Level};
use crate::inventory::{self, Device};
use crate::isolate::{Job, NoAnswer, Trial};
use crate::survey::Survey;

const REPORT_IT: &str = "update the driver, or send its vendor the output of `clprobe info --json`";

pub fn examine(survey: &Survey, clashes: &Clashes<'_>, findings: &mut Vec<Finding>) -> Result<()> {
    let fault = |problem| Finding::problem("driver-fault", problem, REPORT_IT);
    findings.extend(survey.query_problems.iter().map(fault));
    for (index, platform) in survey.report.platforms.iter().enumerate() {
        if platform.devices.is_empty() && !clashes.has_harmed(index) {
            findings.push(without_devices(index, &survey.identity_of(index).name));
        }
    }
    let devices = inventory::devices(&survey.report);
    if devices.is_empty() {
        let cure = "start with the first finding above";
        findings.push(Finding::problem("no-device", "there is no OpenCL device", cure));
    }
    // The devices are tried one at a time, because they may share their hardware.
    for device in devices {
        let label = format!("device {}", device.label());
        let own = exercise(survey, device, &label)?;
        if own.iter().any(|finding| finding.level == Level::Problem)
            && let Some(clash) = clashes.explain_failed_kernel(device.position, &label)?
        {
            findings.push(clash);
        } else {
            findings.extend(own);
        }
    }
    Ok(())
}

fn without_devices(index: usize, name: &str) -> Finding {
    if name == "rusticl" && crate::drivers::variable("RUSTICL_ENABLE").is_none() {
        return Finding::warning(
            "rusticl-not-enabled",
            format!("platform {index}, rusticl, has no devices until they are enabled"),
            "set RUSTICL_ENABLE to your GPU's Mesa driver, such as radeonsi or iris, or to llvmpipe for the CPU",
        );
    }
    Finding::warning(
        "platform-without-devices",
        format!("platform {index}, {name}, has no devices"),
        format!("if the machine has its hardware, {CHECK_THE_HARDWARE}; if not, remove the driver"),
    )
}

fn exercise(survey: &Survey, device: Device<'_>, label: &str) -> Result<Vec<Finding>> {
    if device.value("CL_DEVICE_COMPILER_AVAILABLE") == Some(&false.into()) {
        let cause = format!("{label} has no compiler, so no kernel was tried");
        let cure = "load programs for it from binaries";
        return Ok(vec![Finding::warning("no-compiler", cause, cure)]);
    }
    let works =
        |more: &str| Finding::ok("device", format!("{label} builds and runs a kernel{more}"));
    let problem = |code, cause: String| vec![Finding::problem(code, cause, REPORT_IT)];
    Ok(match survey.supervisor().ask::<Trial>(&Job::Exercise { device: device.position })? {
        Ok(Ok(time)) => vec![works(&format!(", and times it at {time:.1?}"))],
        Ok(Err(warning)) => {
            let cure = "update the driver, or time this device's work on the host";
            vec![works(""), Finding::warning("bad-timestamps", warning, cure)]
        }
        Err(NoAnswer::Failed(error)) => {
            problem("kernel-failed", format!("{label} cannot run a kernel: {error}"))
        }
        Err(NoAnswer::Lost(how)) => problem("driver-fault", format!("the driver of {label} {how}")),
    })
}
