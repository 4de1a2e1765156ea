//! An OpenCL profile as data: its statistics, its findings, and the formats in which it is saved.
//!
//! Depend on this crate to read, merge or convert the files that `clprobe trace --json` and
//! `cl-runtime`'s profiler save, or to make profiles from events that you collect yourself. It calls
//! no OpenCL function and needs no driver. To profile your own Rust program, depend on `cl-runtime`
//! instead, whose `profile` module re-exports the types that you need.
//!
//! ```no_run
//! use cl_profile::{Format, Profile};
//!
//! let mut profile = Profile::open("rank-0.json")?;
//! profile.merge(Profile::open("rank-1.json")?);
//! for row in &profile.commands {
//!     println!("{}: {} commands in {:?}", row.name, row.count, row.device_time());
//! }
//! for finding in &profile.findings {
//!     println!("{}: {}; {}", finding.code, finding.cause(), finding.cure());
//! }
//! profile.save("both.html", Format::Html)?;
//! # Ok::<(), cl_profile::Error>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | Read a run's figures | [`Profile`], with its [`CommandStats`], [`HostStats`] and [`Timeline`] |
//! | Learn what to change | [`Finding`], with its [`FindingCode`] and [`Evidence`] |
//! | Read what only a trace has | [`Failure`], [`LiveObjects`], [`ProgramStats`] and [`Account`] |
//! | Save or show a profile | [`Format`], and [`Comparison`] for two side by side |
//! | Make a profile from events | [`ledger`], with [`collect`] to find the commands that have ended |
//! | Read and write files as `clprobe` does | [`files`], [`file_format`], [`json`], [`table`] and [`text`] |
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | None | [`Untimed`] and [`text`] |
//! | `commands` | [`CommandKind`], [`Fingerprint`], [`collect`] and [`timing`], with no dependency |
//! | `profile` | Those, [`Profile`], its report for a terminal, and the [`ledger`] |
//! | `serde` | `Serialize` and `Deserialize` for those types |
//! | `files`, the default | Both of those, opening and saving files, and every [`Format`] |

#![forbid(unsafe_code)]

// Each module imports only from those above it.
pub mod text;

#[cfg(feature = "commands")]
pub mod collect;

#[cfg(feature = "commands")]
mod command;
mod untimed;

#[cfg(feature = "commands")]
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

#[cfg(feature = "commands")]
pub use command::{CommandKind, Fingerprint};
#[cfg(feature = "files")]
pub use export::{Comparison, ComparisonRow, Format};
pub use untimed::Untimed;
#[cfg(feature = "profile")]
pub use {
    error::{Error, Result},
    settings::Settings,
    statistics::{Account, Activity, InFlight, Interrupted, Spent},
    statistics::{CommandStats, DeviceStats, HostStats, ProcessStats, Profile},
    statistics::{Evidence, Finding, FindingCode, Occupancy},
    statistics::{Failure, LiveObjects, ProgramStats},
    statistics::{Site, SiteCount, Span, Timeline, Times, Variant},
    unit::{TimeUnit, shown_bytes, shown_time},
};
