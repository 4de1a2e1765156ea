//! OpenCL without this project's code, to compare against.

use std::ffi::c_void;

use libloading::Library;

type Handle = *mut c_void;

/// A `clGet*Info` function.
pub type GetInfo = unsafe extern "system" fn(Handle, u32, usize, *mut c_void, *mut usize) -> i32;

type Sizes = *const usize;
type Events = *const Handle;
type Transfer = unsafe extern "system" fn(
    Handle,
    Handle,
    u32,
    usize,
    usize,
    *mut c_void,
    u32,
    Events,
    *mut Handle,
) -> i32;

/// The system's loader.
pub const LOADER: &str = if cfg!(windows) {
    "OpenCL.dll"
} else if cfg!(target_os = "macos") {
    "/System/Library/Frameworks/OpenCL.framework/OpenCL"
} else {
    "libOpenCL.so.1"
};

macro_rules! functions {
    ($($field:ident = $name:literal: $type:ty;)*) => {
        /// Functions of the system's loader.
        #[derive(Clone, Copy, Debug)]
        pub struct Raw {
            $(#[doc = $name] pub $field: $type,)*
        }

        impl Raw {
            /// Opens the loader for good.
            pub fn load() -> Self {
                // SAFETY: this is the OpenCL loader, and the fields have its functions' types.
                unsafe {
                    let library = std::mem::ManuallyDrop::new(Library::new(LOADER).unwrap());
                    Self { $($field: *library.get($name).unwrap(),)* }
                }
            }
        }
    };
}

functions! {
    get_platform_info = "clGetPlatformInfo": GetInfo;
    get_device_info = "clGetDeviceInfo": GetInfo;
    get_profiling_info = "clGetEventProfilingInfo": GetInfo;
    set_kernel_arg = "clSetKernelArg": unsafe extern "system" fn(Handle, u32, usize, *const c_void) -> i32;
    enqueue_kernel = "clEnqueueNDRangeKernel":
        unsafe extern "system" fn(Handle, Handle, u32, Sizes, Sizes, Sizes, u32, Events, *mut Handle) -> i32;
    enqueue_marker = "clEnqueueMarkerWithWaitList": unsafe extern "system" fn(Handle, u32, Events, *mut Handle) -> i32;
    read_buffer = "clEnqueueReadBuffer": Transfer;
    write_buffer = "clEnqueueWriteBuffer": Transfer;
    finish = "clFinish": unsafe extern "system" fn(Handle) -> i32;
    create_user_event = "clCreateUserEvent": unsafe extern "system" fn(Handle, *mut i32) -> Handle;
    set_user_event_status = "clSetUserEventStatus": unsafe extern "system" fn(Handle, i32) -> i32;
    release_event = "clReleaseEvent": unsafe extern "system" fn(Handle) -> i32;
}

/// Panics unless the call succeeded.
#[inline]
#[track_caller]
pub fn check(status: i32) {
    assert_eq!(status, 0);
}

/// The object that a `clCreate*` call gives. Panics unless the call sets its status to success.
#[track_caller]
pub fn made<T>(make: impl FnOnce(*mut i32) -> T) -> T {
    let mut status = 1;
    let object = make(&mut status);
    check(status);
    object
}
