//! `clprobe` reports, checks and compares OpenCL devices, and profiles unmodified programs.
//!
//! This process never calls a driver. Child processes do, in `isolate`, so that no driver can
//! take the tool down.

#![cfg_attr(
    not(all(target_os = "linux", target_env = "gnu")),
    allow(dead_code, unused_imports, reason = "the commands that trace a program need glibc")
)]

// Each module imports only from those above it.
mod demangle;
mod output;
mod private_folder;
mod source_file;

mod capture;
mod checks;
mod drivers;

mod replay;

mod isolate;
mod tuning;

mod survey;

mod inventory;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod tracer;

mod commands;

mod cli;

use std::process::ExitCode;

fn main() -> ExitCode {
    isolate::serve_if_worker();
    cli::run().unwrap_or_else(|error| {
        output::note(format_args!("{error:#}"));
        ExitCode::from(output::COULD_NOT_RUN)
    })
}
