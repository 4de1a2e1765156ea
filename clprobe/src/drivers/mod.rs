//! The drivers that an ICD loader would find, worked out without loading any.

mod clash;
mod listing;
mod loader;
mod registration;
mod restriction;
#[cfg(windows)]
mod windows;

use std::ffi::OsString;

pub use clash::{in_words, narrow_down};
pub use listing::{Listed, Source};
pub use loader::{Family, Loader};
pub use registration::{Registration, Skipped};
pub use restriction::Restriction;

pub const VENDORS: &str = "OCL_ICD_VENDORS";
pub const VENDOR_PATH: &str = "OPENCL_VENDOR_PATH";
pub const FILENAMES: &str = "OCL_ICD_FILENAMES";
pub const SYSTEM_FOLDER: &str = "/etc/OpenCL/vendors";

/// The registry key that lists drivers, under `HKEY_LOCAL_MACHINE`. For a 32-bit program, Windows
/// redirects this name to a separate key.
pub const VENDORS_KEY: &str = r"SOFTWARE\Khronos\OpenCL\Vendors";

pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
