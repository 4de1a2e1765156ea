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
  clprobe info --json > report.json         The same, for a bug report
  clprobe doctor                            What is wrong, and the cure
  clprobe get max_compute_units             One value, for a script
  clprobe check 'global_mem_size >= 4GiB'   Does any device have this?
  clprobe diff before.json after.json       What changed between two files
  clprobe trace -- ./program                Where its device time goes

Exit status: 0 for yes, 1 for no, and 2 if the command could not run.";

/// Reports, checks and compares OpenCL devices, and profiles unmodified programs.
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    info: info::Form,
    /// How long a driver may take over one call. A compiler gets 12 times as long
    #[arg(long, global = true, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
}

#[derive(Subcommand)]
enum Command {
    List(list::Args),
    Info(info::Args),
    Get(get::Args),
    Check(check::Args),
    Doctor(doctor::Args),
    Kernels(kernels::Args),
    Show(show::Args),
    Diff(diff::Args),
    Trace(trace::Args),
    Merge(merge::Args),
    /// Print a shell's completions
    #[command(after_help = "Example:\n  source <(clprobe completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim_end_matches('s').parse().ok().filter(|seconds| *seconds > 0.0);
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("it takes seconds, above 0")
}

pub fn run() -> Result<ExitCode> {
    let Cli { command, info, timeout } = Cli::parse();
    anyhow::ensure!(
        command.is_none() || info == info::Form::default(),
        "put --json or --raw after the command"
    );
    match command.unwrap_or(Command::Info(info.into())) {
        Command::List(args) => list::run(args, timeout),
        Command::Info(args) => info::run(args, timeout),
        Command::Get(args) => get::run(args, timeout),
        Command::Check(args) => check::run(args, timeout),
        Command::Doctor(args) => doctor::run(args, timeout),
        Command::Kernels(args) => kernels::run(args, timeout),
        Command::Show(args) => show::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Trace(args) => trace::run(args),
        Command::Merge(args) => merge::run(args),
        Command::Completions { shell } => {
            // The generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "clprobe", &mut script);
            output::write(|out| out.write_all(&script)).map(|()| ExitCode::SUCCESS)
        }
    }
}
