//! `clprobe` reports OpenCL platforms and devices.

mod output;

use std::process::ExitCode;

use cl_runtime::Report;
use clap::{Args, Parser, Subcommand};

/// Reports OpenCL platforms and devices.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Show every property of the host, each platform and each device (the default)
    Info(InfoArgs),
}

#[derive(Args, Default)]
struct InfoArgs {
    /// Print plain `KEY: value` lines
    #[arg(long, conflicts_with = "json")]
    raw: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    let Command::Info(args) = Cli::parse().command.unwrap_or(Command::Info(InfoArgs::default()));
    let report = Report::collect();
    let printed = match args {
        InfoArgs { json: true, .. } => output::print_json(&report),
        InfoArgs { raw: true, .. } => output::print(report.raw()),
        _ => output::print(&report),
    };
    match printed {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("clprobe: cannot write the report: {error}");
            ExitCode::from(2)
        }
    }
}
