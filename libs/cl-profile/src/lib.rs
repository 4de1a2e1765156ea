//! An OpenCL profile as data.

#![forbid(unsafe_code)]

// Each module imports only from those above it.
pub mod text;

pub mod collect;
mod command;
mod untimed;

pub mod timing;

#[cfg(feature = "profile")]
mod error;
#[cfg(feature = "files")]
pub mod files;
#[cfg(feature = "files")]
pub mod json;
#[cfg(feature = "profile")]
pub mod table;
#[cfg(feature = "profile")]
mod unit;

#[cfg(feature = "serde")]
pub mod file_format;

#[cfg(feature = "profile")]
mod statistics;

#[cfg(feature = "profile")]
mod settings;

#[cfg(feature = "profile")]
pub mod ledger;

#[cfg(feature = "profile")]
mod export;

pub use command::{CommandKind, Fingerprint};
#[cfg(feature = "files")]
pub use export::{Comparison, ComparisonRow, Format};
pub use untimed::Untimed;
#[cfg(feature = "profile")]
pub use {
    error::{Error, Result},
    settings::Settings,
    statistics::{Account, Activity, Interrupted, Spent},
    statistics::{CommandStats, DeviceStats, HostStats, ProcessStats, Profile},
    statistics::{Evidence, Finding, FindingCode, Occupancy},
    statistics::{Failure, LiveObjects, ProgramStats},
    statistics::{Site, Span, Timeline, Times, Variant},
    unit::{TimeUnit, shown_bytes, shown_time},
};
