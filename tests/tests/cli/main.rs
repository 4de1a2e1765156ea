//! `clprobe` as a user runs it.

mod capture;
mod diff_runs;
mod doctor;
mod doctor_loaders;
mod dumps;
mod faulty_queries;
mod habits;
mod info;
mod installation;
mod kernels;
mod merge;
mod other_vendors;
mod replay;
mod saved_files;
mod survival;
mod trace;
mod trace_loaders;
mod trace_processes;
mod trace_report;
mod trace_sites;
mod two_loaders;

use cl_property_tests::programs::{Ran, workspace};

/// Runs it in `tests/data`.
#[track_caller]
fn clprobe(args: &[&str]) -> Ran {
    Ran::of(cl_property_tests::programs::clprobe(args).current_dir(workspace().join("tests/data")))
}
