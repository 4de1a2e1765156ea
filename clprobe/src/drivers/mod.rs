//! The drivers that an ICD loader would find, worked out without loading any.

mod clash;
mod listing;
mod loader;
mod restriction;

use std::ffi::OsString;

pub use clash::{in_words, narrow_down};
pub use listing::{Listed, Source};
pub use loader::{Family, Loader};
pub use restriction::Restriction;

pub const VENDORS: &str = "OCL_ICD_VENDORS";
pub const VENDOR_PATH: &str = "OPENCL_VENDOR_PATH";
pub const FILENAMES: &str = "OCL_ICD_FILENAMES";
pub const SYSTEM_FOLDER: &str = "/etc/OpenCL/vendors";

pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
