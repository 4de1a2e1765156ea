#[cfg(has_layer)]
mod linux;

use std::ffi::OsString;
use std::path::PathBuf;

use super::outputs::Outputs;
#[cfg(has_layer)]
pub use linux::run;

const AFTER_HELP: &str = "\
Examples:
  clprobe trace -- ./solver --steps 100
  clprobe trace --html profile.html -- python3 train.py
  mpirun -n 4 clprobe trace --json 'rank-{rank}.json' -- ./solver

In a file's name, {rank} and {pid} keep processes apart.
The table goes to stderr. The exit status is the program's.";

/// Run a program, and show where its device time went
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    #[command(flatten)]
    outputs: Outputs,
    /// Time about one launch in this many. Counts stay exact
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    sample: Option<u32>,
    /// The profiler's config file. By default, the one that CL_RUNTIME_PROFILE_CONFIG names
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

#[cfg(not(has_layer))]
pub fn run(_: Args) -> anyhow::Result<std::process::ExitCode> {
    anyhow::bail!("trace is not supported on this system: it needs Linux with glibc")
}
