//! A profile's forms for people and for other programs.

#[cfg(feature = "files")]
mod chrome;
#[cfg(feature = "files")]
mod file;
#[cfg(feature = "files")]
mod html;
#[cfg(feature = "files")]
mod lanes;
mod list_sheets;
mod prose;
#[cfg(feature = "files")]
mod records;
mod sheet;
#[cfg(feature = "files")]
mod shrink;
mod table;

#[cfg(feature = "files")]
pub use {
    file::Format,
    html::{Comparison, Table, write_comparison},
};
