//! Prints three properties of the first device, from one annotated struct over the system's loader.

use std::ffi::c_void;
use std::ptr::null_mut;

use cl_runtime::{InfoSource, Properties, Status, cl_property, kind};

#[link(name = "OpenCL")]
unsafe extern "system" {
    fn clGetPlatformIDs(room: u32, out: &mut *mut c_void, count: *mut u32) -> i32;
    fn clGetDeviceIDs(of: *mut c_void, types: u64, room: u32, out: &mut *mut c_void, count: *mut u32) -> i32;
    fn clGetDeviceInfo(of: *mut c_void, id: u32, room: usize, out: *mut u8, size: &mut usize) -> i32;
}

#[cl_property("CL_DEVICE_NAME")]
#[cl_property("CL_DEVICE_MAX_COMPUTE_UNITS")]
#[cl_property("CL_DEVICE_MAX_WORK_ITEM_SIZES")]
struct Gpu(*mut c_void);

impl InfoSource<kind::Device> for Gpu {
    fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, Status> {
        let (mut size, start) = (0, if out.is_empty() { null_mut() } else { out.as_mut_ptr() });
        // SAFETY: there is room for the size that is passed.
        match unsafe { clGetDeviceInfo(self.0, id, out.len(), start, &mut size) } {
            0 => Ok(size),
            code => Err(Status::new(code)),
        }
    }
}

fn main() {
    let (mut platform, mut device) = (null_mut(), null_mut());
    // SAFETY: each call has room for one handle.
    unsafe {
        assert_eq!(clGetPlatformIDs(1, &mut platform, null_mut()), 0);
        assert_eq!(clGetDeviceIDs(platform, u32::MAX.into(), 1, &mut device, null_mut()), 0);
    }
    print!("{}", Gpu(device).properties());
}
