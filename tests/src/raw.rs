//! OpenCL without this project's code, to compare against.

use std::ffi::c_void;

use libloading::Library;

type Handle = *mut c_void;

/// `clGetPlatformInfo` or `clGetDeviceInfo`.
pub type GetInfo = unsafe extern "system" fn(Handle, u32, usize, *mut c_void, *mut usize) -> i32;

/// Functions of the system's loader.
#[derive(Clone, Copy, Debug)]
pub struct Raw {
    /// `clGetPlatformInfo`
    pub get_platform_info: GetInfo,
    /// `clGetDeviceInfo`
    pub get_device_info: GetInfo,
}

impl Raw {
    /// Opens the loader for good.
    pub fn load() -> Self {
        // SAFETY: this is the OpenCL loader, and the fields have its functions' types.
        unsafe {
            let library = Box::leak(Box::new(Library::new("libOpenCL.so.1").unwrap()));
            Self {
                get_platform_info: *library.get("clGetPlatformInfo").unwrap(),
                get_device_info: *library.get("clGetDeviceInfo").unwrap(),
            }
        }
    }
}
