//! Runs a program with the layer in it, and turns the layer's records into profiles.

// Each module imports only from those above it.
mod private_folder;

mod clock;
mod inspect;
mod memory;
mod ranges;
mod reader;
mod request;
mod segment;

mod layer_folder;
mod sites;

mod builds;
mod descendants;
mod empty_trace;
mod losses;
mod objects;
mod program;
mod segments;
mod unloaded_drivers;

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

pub use self::capture::{Outcome, capture};
pub use self::request::Request;
pub use self::run::{Trace, trace};
pub use self::summaries::Interim;
pub use self::summary::Traced;
