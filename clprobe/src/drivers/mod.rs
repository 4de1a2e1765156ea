//! The drivers that an ICD loader would find, worked out without loading any.

// Each module imports only from those above it.
mod clash;
mod places;

mod listed;

mod registration;
mod restriction;

#[cfg(windows)]
mod windows;

mod loader;

mod listing;

pub use clash::{in_words, narrow_down};
pub use listed::{Listed, Source};
pub use loader::{Family, Loader};
pub use places::{FILENAMES, SYSTEM_FOLDER, VENDOR_PATH, VENDORS, variable};
pub use registration::{Registration, Skipped};
pub use restriction::Restriction;
