//! The formats in which a profile is shown to people and saved for programs.

// Each module imports only from those above it.
mod findings;
#[cfg(feature = "files")]
mod lanes;
mod prose;
mod sheet;
#[cfg(feature = "files")]
mod shrink;

mod list_sheets;

mod profile_sheets;

#[cfg(feature = "files")]
mod chrome;
#[cfg(feature = "files")]
mod html;
#[cfg(feature = "files")]
mod records;
mod table;

#[cfg(feature = "files")]
mod file;

#[cfg(feature = "files")]
pub use {
    file::Format,
    html::{Comparison, ComparisonRow},
};
