//! The drivers that are registered with Windows, including those that its loader skips.

#![cfg_attr(not(windows), allow(dead_code, reason = "only Windows has a registry"))]

use super::listed::{Listed, Source};

pub struct Registration {
    pub driver: Listed,
    pub skipped: Option<Skipped>,
}

/// Why the loader skips a registered driver.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Skipped {
    /// The driver's registry value is not 0.
    Disabled,
    NotADword,
    /// The loader stops reading at a value of more than four bytes.
    AfterLongValue,
    AwaitsRestart,
}

impl Registration {
    pub fn new(source: Source, library: String, skipped: Option<Skipped>) -> Self {
        Self { driver: Listed { source, library: Ok(library) }, skipped }
    }
}
