use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use cl_runtime::report::Layout;
use cl_runtime::{Entry, Report};
use wildmatch::WildMatch;

use super::options::DeviceChoice;
use crate::inventory::{self, Device};
use crate::output;
use crate::survey::Survey;

/// Show the properties of the host, each platform and each device (the default)
#[derive(clap::Args, Default)]
#[command(
    after_help = "Examples:\n  clprobe info --json > report.json\n  clprobe info -d gpu mem '*image*max*'"
)]
pub struct Args {
    /// Show only keys that contain one of these, in any letter case. With * or ?, the whole key must match
    #[arg(value_name = "PATTERN")]
    pub(super) patterns: Vec<String>,
    #[command(flatten)]
    pub(super) device: DeviceChoice,
    #[command(flatten)]
    pub(super) form: Form,
}

#[derive(clap::Args, Default, PartialEq)]
pub struct Form {
    /// Print plain `KEY: value` lines, without sections or units
    #[arg(long, conflicts_with = "json")]
    pub(super) raw: bool,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

impl From<Form> for Args {
    fn from(form: Form) -> Self {
        Self { form, ..Self::default() }
    }
}

pub fn run(args: Args, timeout: Duration) -> Result<ExitCode> {
    print(Survey::take(timeout)?.report, &args)
}

pub(super) fn print(report: Report, args: &Args) -> Result<ExitCode> {
    let words = args.device.words.as_deref();
    let place = |one: &Device<'_>| (one.position.platform, one.position.device);
    let positions = match words.map(|_| inventory::matching(&report, words)).transpose() {
        Ok(chosen) => chosen.map(|all| Vec::from_iter(all.iter().map(place))),
        Err(why) => {
            report.problems.iter().for_each(output::note);
            return inventory::none_fits(&report, why);
        }
    };
    let patterns: Vec<_> = args.patterns.iter().map(|pattern| glob(pattern)).collect();
    let shows_key =
        |key: &str| patterns.is_empty() || patterns.iter().any(|pattern| pattern.matches(key));

    let narrowed = narrowed(report.clone(), positions.as_deref(), &shows_key);
    if !patterns.is_empty() && inventory::maps(&narrowed).all(|map| map.is_empty()) {
        return Ok(output::no(format_args!("no key matches {}", args.patterns.join(" or "))));
    }
    let (is_raw, devices) = (args.form.raw, positions.as_deref());
    let layout = Layout { report: &report, is_raw, devices, shows_key: &shows_key };
    output::print_either(args.form.json, &narrowed, || layout.to_string())?;
    Ok(ExitCode::SUCCESS)
}

fn glob(pattern: &str) -> WildMatch {
    let pattern = pattern.replace('-', "_");
    let rest = if pattern.contains(['*', '?']) { "" } else { "*" };
    WildMatch::new_case_insensitive(&format!("{rest}{pattern}{rest}"))
}

fn narrowed(
    mut report: Report,
    positions: Option<&[(usize, usize)]>,
    shows_key: &dyn Fn(&str) -> bool,
) -> Report {
    let is_kept = |key: &str, entry: &Entry| *entry != Entry::Unsupported && shows_key(key);
    report.host.retain(is_kept);
    for (p, platform) in report.platforms.iter_mut().enumerate() {
        let mut indices = 0..;
        platform.devices.retain(|_| {
            indices.next().is_some_and(|d| positions.is_none_or(|all| all.contains(&(p, d))))
        });
        platform.properties.retain(is_kept);
        platform.devices.iter_mut().for_each(|map| map.retain(is_kept));
    }
    report.platforms.retain(|platform| positions.is_none() || !platform.devices.is_empty());
    report
}
