//! `clprobe` as a user runs it.
//!
//! Tracing, capture and folders of `.icd` files are Linux's.

#[cfg(target_os = "linux")]
mod capture;
#[cfg(target_os = "linux")]
mod capture_binaries;
#[cfg(target_os = "linux")]
mod compare;
mod diff_runs;
#[cfg(target_os = "linux")]
mod doctor;
#[cfg(target_os = "linux")]
mod doctor_loaders;
mod dumps;
mod faulty_queries;
mod habits;
mod info;
mod installation;
mod kernels;
mod merge;
#[cfg(target_os = "linux")]
mod namesakes;
#[cfg(unix)]
mod old_loader;
mod other_vendors;
#[cfg(target_os = "linux")]
mod outputs;
#[cfg(target_os = "linux")]
mod replace;
mod replay;
#[cfg(target_os = "linux")]
mod replay_evidence;
#[cfg(target_os = "linux")]
mod sanitize_host;
#[cfg(target_os = "linux")]
mod sanitize_report;
mod saved_files;
#[cfg(target_os = "linux")]
mod survival;
#[cfg(target_os = "linux")]
mod trace;
#[cfg(target_os = "linux")]
mod trace_causes;
#[cfg(target_os = "linux")]
mod trace_interim;
#[cfg(target_os = "linux")]
mod trace_loaders;
#[cfg(target_os = "linux")]
mod trace_numbers;
#[cfg(target_os = "linux")]
mod trace_phases;
#[cfg(target_os = "linux")]
mod trace_processes;
#[cfg(target_os = "linux")]
mod trace_python;
#[cfg(target_os = "linux")]
mod trace_ranks;
#[cfg(target_os = "linux")]
mod trace_report;
#[cfg(target_os = "linux")]
mod trace_sites;
#[cfg(target_os = "linux")]
mod tune;
#[cfg(target_os = "linux")]
mod two_loaders;
#[cfg(windows)]
mod windows;

use cl_property_tests::programs::{Ran, workspace};

/// Runs it in `tests/data`.
#[track_caller]
fn clprobe(args: &[&str]) -> Ran {
    Ran::of(cl_property_tests::programs::clprobe(args).current_dir(workspace().join("tests/data")))
}
