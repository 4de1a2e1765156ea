//! One module for each command.

// Each module imports only from those above it.
mod claims;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod names;

mod options;
mod outputs;
mod words;

pub mod capture;
pub mod check;
pub mod compare;
pub mod diff;
pub mod doctor;
pub mod get;
pub mod info;
pub mod kernels;
pub mod list;
pub mod merge;
pub mod replay;

pub mod sanitize;
pub mod show;
pub mod trace;
pub mod tune;
