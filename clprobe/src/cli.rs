//! The command line.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::*;
use crate::output;

const AFTER_HELP: &str = "\
Examples:
  clprobe                                   Every property of every device
  clprobe info --json > report.json         Every property as JSON, for a bug report
  clprobe doctor                            What is wrong with OpenCL here, and the fix
  clprobe get max_compute_units             One value, for a script
  clprobe check 'global_mem_size >= 4GiB'   Does any device have this?
  clprobe diff before.json after.json       What changed between two files
  clprobe trace -- ./program                Where the program's time goes
  clprobe sanitize -- ./program             Its memory errors and races
  clprobe compare -- ./program              Its first launch that differs on another device
  clprobe capture --kernel k --out k -- ./program
  clprobe replay k --source faster.cl       Time and check a captured launch
  clprobe tune k --define TILE=8,16,32      Find its fastest right variant

Exit status: 0 for yes, 1 for no, and 2 if the command cannot tell or could not run.";

/// Reports, checks and compares OpenCL devices, and profiles unmodified programs.
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    info: info::Form,
    #[command(flatten)]
    patience: Patience,
}

#[derive(clap::Args)]
struct Patience {
    /// How long a driver's call may take before it counts as hung [default: 10]. A build gets 12 times as long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

// The arguments of a command that calls drivers. A doc comment here would replace the command's own
// help text.
#[derive(clap::Args)]
struct WithDrivers<A: clap::Args> {
    #[command(flatten)]
    args: A,
    #[command(flatten)]
    patience: Patience,
}

#[derive(Subcommand)]
enum Command {
    List(WithDrivers<list::Args>),
    Info(WithDrivers<info::Args>),
    Get(WithDrivers<get::Args>),
    Check(WithDrivers<check::Args>),
    Doctor(WithDrivers<doctor::Args>),
    Kernels(WithDrivers<kernels::Args>),
    Show(show::Args),
    Diff(diff::Args),
    Trace(trace::Args),
    Merge(merge::Args),
    Sanitize(sanitize::Args),
    Compare(WithDrivers<compare::Args>),
    Capture(capture::Args),
    Replay(WithDrivers<replay::Args>),
    Tune(WithDrivers<tune::Args>),
    /// Print the completion script for a shell
    #[command(after_help = "Example:\n  source <(clprobe completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim_end_matches('s').parse().ok().filter(|seconds| *seconds > 0.0);
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("write a number of seconds above 0, such as 30")
}

pub fn run() -> Result<ExitCode> {
    let Cli { command, info, patience } = Cli::parse();
    anyhow::ensure!(
        command.is_none() || info == info::Form::default(),
        "put --json or --raw after the command"
    );
    let timeout = |own: Patience| own.timeout.or(patience.timeout).unwrap_or(DEFAULT_TIMEOUT);
    let Some(command) = command else {
        return info::run(info.into(), patience.timeout.unwrap_or(DEFAULT_TIMEOUT));
    };
    match command {
        Command::List(with) => list::run(with.args, timeout(with.patience)),
        Command::Info(with) => info::run(with.args, timeout(with.patience)),
        Command::Get(with) => get::run(with.args, timeout(with.patience)),
        Command::Check(with) => check::run(with.args, timeout(with.patience)),
        Command::Doctor(with) => doctor::run(with.args, timeout(with.patience)),
        Command::Kernels(with) => kernels::run(with.args, timeout(with.patience)),
        Command::Show(args) => show::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Trace(args) => trace::run(args, patience.timeout.unwrap_or(DEFAULT_TIMEOUT)),
        Command::Merge(args) => merge::run(args),
        Command::Sanitize(args) => sanitize::run(args),
        Command::Compare(with) => compare::run(with.args, timeout(with.patience)),
        Command::Capture(args) => capture::run(args),
        Command::Replay(with) => replay::run(with.args, timeout(with.patience)),
        Command::Tune(with) => tune::run(with.args, timeout(with.patience)),
        Command::Completions { shell } => {
            // The generator panics on a closed pipe, so it writes to memory first.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "clprobe", &mut script);
            output::write(|out| out.write_all(&script)).map(|()| ExitCode::SUCCESS)
        }
    }
}
