//! `clprobe show`: prints a saved report or profile.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use cl_profile::{Format, TimeUnit};
use cl_runtime::SavedFile;

use super::claims::Claims;
use super::info;
use super::outputs::View;
use crate::output;

/// Show a saved device report or profile, in any format. No driver is needed
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  clprobe show report.json -d gpu mem\n  clprobe show profile.json --html > profile.html"
)]
#[group(skip)]
pub struct Args {
    /// A report or profile that `--json` saved, or a file with clinfo's output
    file: PathBuf,
    #[command(flatten)]
    report: info::Args,
    /// Print a profile's commands as CSV
    #[arg(long, conflicts_with_all = ["raw", "json", "html", "timeline"])]
    csv: bool,
    /// Print a profile as a page
    #[arg(long, conflicts_with_all = ["raw", "json", "timeline"])]
    html: bool,
    /// Print a profile's timeline, for Perfetto
    #[arg(long, conflicts_with_all = ["raw", "json"])]
    timeline: bool,
    /// The unit of a profile's times: ns, us, ms or s
    #[arg(long)]
    unit: Option<TimeUnit>,
    #[command(flatten)]
    view: View,
}

pub fn run(Args { file, report, csv, html, timeline, unit, view }: Args) -> Result<ExitCode> {
    Claims::reading([&file])?;
    let name = file.display();
    let mut profile = match SavedFile::open(&file)? {
        SavedFile::Profile(profile) => *profile,
        SavedFile::Report(saved) => {
            let is_for_profile =
                csv || html || timeline || view.variants || view.all || unit.is_some();
            ensure!(
                !is_for_profile,
                "{name} is a device report: --csv, --html, --timeline, --variants, --all and --unit are for a profile"
            );
            return info::print(*saved, &report);
        }
    };

    let is_for_report = !report.patterns.is_empty() || report.device.words.is_some();
    ensure!(
        !is_for_report,
        "{name} is a profile: patterns and --device are for a report, and `> FILE` saves the output"
    );
    profile.unit = unit.or(profile.unit);
    let asked = [
        (report.form.raw, Format::KeyValue),
        (report.form.json, Format::Json),
        (csv, Format::Csv),
        (html, Format::Html),
        (timeline, Format::ChromeTrace),
    ];
    let format = asked.into_iter().find_map(|(is_asked, format)| is_asked.then_some(format));
    match format {
        Some(format) => output::write(|out| view.shown(&profile, format).write(out, format))?,
        None => output::print(view.report(&profile, &std::io::stdout()))?,
    }
    Ok(ExitCode::SUCCESS)
}
