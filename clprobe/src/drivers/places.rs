//! The environment variables, the folder and the registry key in which loaders look for drivers.

use std::ffi::OsString;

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
