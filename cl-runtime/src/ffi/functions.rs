//! The function table, and a checked wrapper for each function.
//!
//! The signatures are written here because opencl-sys declares its function types `"C"`, and the
//! API is `"system"`. Each wrapper has the safety requirements of the OpenCL function that it calls.

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::c_void;

use opencl_sys::{cl_device_type, cl_int, cl_uint};

use super::{Raw, loader};
use crate::error::{Error, Result, Status};

/// A `clGet*Info` function that takes one handle.
pub(crate) type GetInfo =
    unsafe extern "system" fn(Raw, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;

macro_rules! functions {
    (
        info { $($info:ident: $info_type:ty;)* }
        status { $($call:ident($($call_arg:ident: $call_type:ty),* $(,)?);)* }
    ) => {
        pub(crate) struct Functions {
            $(pub $info: Option<$info_type>,)*
            $($call: Option<unsafe extern "system" fn($($call_type),*) -> cl_int>,)*
        }

        impl Functions {
            /// # Safety
            /// `find` gives the OpenCL function of each name, or nothing.
            pub(super) unsafe fn resolve(find: impl Fn(&str) -> Option<*mut c_void>) -> Self {
                // SAFETY: the caller vouches for the functions, and the table has their signatures.
                unsafe {
                    Self {
                        $($info: find(stringify!($info)).map(|address| function_at(address)),)*
                        $($call: find(stringify!($call)).map(|address| function_at(address)),)*
                    }
                }
            }
        }

        $(
            #[inline]
            pub(crate) unsafe fn $call($($call_arg: $call_type),*) -> Result<()> {
                let function = require(stringify!($call), |functions| functions.$call)?;
                // SAFETY: the caller meets the function's requirements.
                check(stringify!($call), unsafe { function($($call_arg),*) })
            }
        )*
    };
}

functions! {
    info {
        clGetPlatformInfo: GetInfo;
        clGetDeviceInfo: GetInfo;
        clGetContextInfo: GetInfo;
        clGetCommandQueueInfo: GetInfo;
        clGetMemObjectInfo: GetInfo;
        clGetImageInfo: GetInfo;
        clGetPipeInfo: GetInfo;
        clGetSamplerInfo: GetInfo;
        clGetProgramInfo: GetInfo;
        clGetKernelInfo: GetInfo;
        clGetEventInfo: GetInfo;
        clGetEventProfilingInfo: GetInfo;
    }
    status {
        clGetPlatformIDs(room: cl_uint, platforms: *mut Raw, count: *mut cl_uint);
        clGetDeviceIDs(platform: Raw, types: cl_device_type, room: cl_uint, devices: *mut Raw, count: *mut cl_uint);
    }
}

/// # Safety
/// `F` is the function pointer type of the function at `address`.
unsafe fn function_at<F>(address: *mut c_void) -> F {
    // SAFETY: as the caller promises.
    unsafe { std::mem::transmute_copy(&address) }
}

/// The function that `pick` selects, or why there is none.
#[inline]
pub(crate) fn require<F>(name: &'static str, pick: impl Fn(&Functions) -> Option<F>) -> Result<F> {
    loader().ok().and_then(|loader| pick(&loader.functions)).ok_or_else(|| missing(name))
}

#[cold]
fn missing(function: &'static str) -> Error {
    match loader() {
        Ok(loader) => Error::MissingFunction { function, loader: loader.path.clone() },
        Err(error) => error.clone(),
    }
}

#[inline]
fn check(function: &'static str, code: cl_int) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(Error::Call { function, status: Status::new(code) }) }
}
