//! The options of `clprobe sanitize`, which parse on every system.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::commands::options::kernel_name;

const AFTER_HELP: &str = "\
Examples:
  clprobe sanitize -- ./solver --steps 100
  clprobe sanitize --nan --json errors.json -- python3 train.py
  CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER='clprobe sanitize --' cargo test

The report goes to stderr. The exit status is 1 with errors, 2 if something went unchecked
that --skip does not name, and otherwise the program's.";

/// Run a program, and find its memory errors and races
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Also report a launch that writes a NaN or an infinity, and had read none
    #[arg(long)]
    pub nan: bool,
    /// Run this kernel unchecked. May be given several times
    #[arg(long, value_name = "KERNEL", value_parser = kernel_name)]
    pub skip: Vec<String>,
    /// Save the report as JSON
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Save a capture of the first bad launch in this folder, which must be new or empty
    #[arg(long, value_name = "FOLDER")]
    pub out: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    pub command: Vec<OsString>,
}
