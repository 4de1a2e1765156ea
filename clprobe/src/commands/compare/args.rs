//! The options of `clprobe compare`, which parse on every system.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::commands::options::{DeviceChoice, kernel_name, tolerance};
use crate::replay::Tolerance;

const AFTER_HELP: &str = "\
Examples:
  clprobe compare -- ./solver --steps 100
  clprobe compare -d intel --kernel 'blur*' --out wrong -- python3 filter.py
  clprobe compare --options '{captured} -cl-opt-disable' -- ./solver

The reference is a device of another driver, a CPU first. With --options alone it is the program's own device.
The report goes to stderr. The exit status is 1 if a launch differs, 2 if a chosen launch is unchecked or
unsteady, and otherwise the program's.";

/// Run a program, and name the first launch whose results differ on a reference device
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    #[command(flatten)]
    pub device: DeviceChoice,
    /// Build for the reference with these options instead of the program's. Write {captured} to include the program's
    #[arg(long, allow_hyphen_values = true)]
    pub options: Option<String>,
    /// Compare only the kernels whose names fit this pattern, such as 'blur*'. May be given several times
    #[arg(long = "kernel", value_name = "PATTERN", value_parser = kernel_name)]
    pub kernels: Vec<String>,
    /// The error to allow, as in `replay`. Below 1e-5, rounding counts as a difference too
    #[arg(long = "tolerance", value_name = "[ARGUMENT=]ERROR", value_parser = tolerance)]
    pub tolerances: Vec<(Option<String>, Tolerance)>,
    /// Save the report as JSON
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Save a capture of the first launch that differs in this folder, which must be new or empty
    #[arg(long, value_name = "FOLDER")]
    pub out: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    pub command: Vec<OsString>,
}
