//! The options of `clprobe capture`, which parse on every system.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::commands::options::kernel_name;

const AFTER_HELP: &str = "\
Example:
  clprobe capture --kernel relax --launch 10 --out relax -- ./solver --steps 100

The folder holds the program's code and data.
The exit status is the program's, or 2 if that is 0 and nothing was captured.";

/// Run a program, and save one launch of a kernel for `clprobe replay`
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The name of the kernel to capture
    #[arg(long, value_name = "NAME", value_parser = kernel_name)]
    pub kernel: String,
    /// Which launch of the kernel to capture, counting from 1
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u64).range(1..))]
    pub launch: u64,
    /// The folder to save the capture in, which must be new or empty
    #[arg(long, value_name = "FOLDER")]
    pub out: PathBuf,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    pub command: Vec<OsString>,
}
