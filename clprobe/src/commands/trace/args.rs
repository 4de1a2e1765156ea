//! The options of `clprobe trace`, which parse on every system.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::commands::options::time;
use crate::commands::outputs::Outputs;

const AFTER_HELP: &str = "\
Examples:
  clprobe trace -- ./solver --steps 100
  clprobe trace --html profile.html -- python3 train.py
  clprobe trace --since 2s --log calls.txt -- ./solver
  mpirun -n 4 clprobe trace --json 'rank-{rank}.json' -- ./solver

In a file's name, {rank} and {pid} keep processes apart. Ranks that share a name each get a file.
To write the files while the program runs: pkill -URG clprobe
The report goes to stderr. The exit status is the program's.";

/// Run a program, and show where its time went, what failed and what to change
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    #[command(flatten)]
    pub outputs: Outputs,
    /// Time about one launch in this many. Counts stay exact
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub sample: Option<u32>,
    /// Leave out calls that begin earlier than this after the program's start, such as 2s or 500ms
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub since: Option<Duration>,
    /// Leave out calls that begin later than this after the program's start, and write the files then
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub until: Option<Duration>,
    /// Also look for uploads of bytes that the device already has. This slows transfers down
    #[arg(long)]
    pub deep: bool,
    /// Write a line for each call, with its arguments
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
    /// The profiler's config file. By default, the one that CL_RUNTIME_PROFILE_CONFIG names
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Launch the best variant of this file of `clprobe tune`, or the kernels of this .cl file, in the place of the program's own
    #[arg(long, value_name = "FILE")]
    pub with: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    pub command: Vec<OsString>,
}
