//! `clprobe diff`: compares two reports, or two sets of profiles.

// Each module imports only from those above it.
mod overview;
mod reports;

mod runs;

mod page;
mod pairing;
mod verdict;

mod profiles;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use cl_runtime::{Report, SavedFile};

use self::profiles::Form;
use self::runs::Runs;

/// Compare two reports by property, or two profiles by command
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  clprobe diff laptop.json server.json\n  clprobe diff main.json branch.json --threshold 10%\n  clprobe diff main-runs/ branch-runs/ --threshold 10%\n  clprobe diff main.json branch.json --html > diff.html"
)]
pub struct Args {
    /// The earlier file, or a folder with a profile of each run
    before: PathBuf,
    /// The later file, or a folder with a profile of each run
    after: PathBuf,
    /// For reports: also compare values that change between reads, such as handles and free memory
    #[arg(long)]
    all: bool,
    /// For profiles: exit with 1 if a command is slower by more than this, and by more than twice
    /// the spread of its runs
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    threshold: Option<f64>,
    /// For profiles: only a command with at least this share of the later device time can fail the threshold
    #[arg(long, value_name = "PERCENT", value_parser = percent, requires = "threshold")]
    min_share: Option<f64>,
    /// For profiles: the time to compare [default: median]
    #[arg(long, value_enum)]
    by: Option<verdict::Measure>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// For profiles: print a page with the two side by side
    #[arg(long, conflicts_with = "json")]
    html: bool,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').trim().parse::<f64>().ok();
    number
        .filter(|number| number.is_finite() && *number >= 0.0)
        .ok_or("write a percentage, such as 10%")
}

pub fn run(args: Args) -> Result<ExitCode> {
    let before = match (!args.before.is_dir()).then(|| SavedFile::open(&args.before)).transpose()? {
        Some(SavedFile::Report(before)) => {
            ensure!(
                args.threshold.is_none() && args.by.is_none() && !args.html,
                "--html, --threshold and --by are for profiles"
            );
            return reports::compare(&before, &Report::open(&args.after)?, args.all, args.json);
        }
        Some(SavedFile::Profile(before)) => Runs::default().with(&args.before, *before, args.html),
        None => Runs::open(&args.before, args.html)?,
    };
    ensure!(!args.all, "--all is for reports");
    let (by, min_share) = (args.by.unwrap_or_default(), args.min_share.unwrap_or(0.0));
    let form = match (args.json, args.html) {
        (true, _) => Form::Json,
        (_, true) => Form::Html,
        _ => Form::Table,
    };
    profiles::compare(
        [before, Runs::open(&args.after, args.html)?],
        by,
        args.threshold,
        min_share,
        form,
    )
}
