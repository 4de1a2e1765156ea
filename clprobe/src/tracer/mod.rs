//! Runs a program with the layer in it, and turns the layer's records into profiles.

// Each module imports only from those above it.
mod clock;
mod inspect;
mod memory;
mod ranges;
mod reader;
mod request;
mod segment;
mod trace_start;

mod layer_folder;
mod sites;
mod unloaded_drivers;

mod builds;
mod descendants;
mod empty_trace;
mod faults;
mod losses;
mod objects;
mod origin;
mod pinned_headers;
mod program;
mod segments;

mod causes;

mod failures;

mod call_log;
mod commands;

mod calls;

mod process;

mod summary;

mod summaries;

mod processes;

mod run;

mod capture;

mod namesakes;

pub mod compare;
mod replace;
mod sanitize;

pub use self::capture::{Destination, Outcome, capture};
pub use self::faults::{Error, Unchecked};
pub use self::process::Replacements;
pub use self::replace::{With, trace_with};
pub use self::request::Request;
pub use self::run::{OPAQUE_ROWS, Trace, trace};
pub use self::sanitize::{Crash, Report, sanitize};
pub use self::summaries::Interim;
pub use self::summary::Traced;
