//! The options that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use cl_runtime::Report;

use super::claims::Claims;
use crate::output;
use crate::replay::Tolerance;
use crate::survey::Survey;

#[derive(clap::Args, Default)]
pub struct DeviceChoice {
    /// Choose devices by a position such as 0.1, by gpu, cpu or accelerator, or by a part of the name, vendor or platform
    #[arg(short = 'd', long = "device", value_name = "DEVICE")]
    pub words: Option<String>,
}

// The options of the commands that look devices up in a report. A doc comment here would replace
// each command's own help text.
#[derive(clap::Args)]
pub struct Lookup {
    #[command(flatten)]
    device: DeviceChoice,
    /// Read a report that `clprobe info --json` saved, or clinfo's output, instead of this machine
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Lookup {
    pub fn words(&self) -> Option<&str> {
        self.device.words.as_deref()
    }

    /// Reads the report, and prints its problems, because they may be why a device is missing.
    pub fn report(&self, timeout: Duration) -> Result<Report> {
        Claims::reading(&self.from)?;
        let report = match &self.from {
            Some(file) => Report::open(file)?,
            None => Survey::take(timeout)?.report,
        };
        report.problems.iter().for_each(output::note);
        Ok(report)
    }
}

pub fn kernel_name(text: &str) -> Result<String, &'static str> {
    let name =
        Some(text.trim()).filter(|name| !name.is_empty() && !name.contains(char::is_control));
    name.map(String::from).ok_or("no kernel has such a name")
}

pub fn tolerance(text: &str) -> Result<(Option<String>, Tolerance), &'static str> {
    match text.split_once('=') {
        Some((argument, size)) => Ok((Some(argument.trim().into()), size.parse()?)),
        None => Ok((None, text.parse()?)),
    }
}

pub fn time(text: &str) -> Result<Duration, &'static str> {
    let units = [("ms", 1e-3), ("s", 1.0), ("min", 60.0), ("h", 3600.0), ("", 1.0)];
    let seconds = units
        .into_iter()
        .find_map(|(unit, size)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * size));
    seconds
        .and_then(|it| Duration::try_from_secs_f64(it).ok())
        .ok_or("write a time such as 500ms, 2.5s, 10min or 1h")
}
