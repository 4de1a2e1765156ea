use std::ffi::c_void;

use crate::error::Result;
use crate::ffi::{self, Raw, RawHandle};
use crate::kind;
use crate::object::{Buffer, Context, Device, Event, Image, Kernel, Pipe, Program, Queue, Sampler};

macro_rules! retained_handle {
    ($($(<$param:ident>)? $kind:ident for $type:ty: $retain:path;)*) => {$(
        impl $(<$param>)? $type {
            /// The handle with a new reference, for a wrapper that releases it when dropped, as those
            /// of opencl3 do. [`raw_handle`](RawHandle::raw_handle) only lends it.
            ///
            /// This crate cannot see what is done through the handle. No command may use memory that
            /// it has mapped, and nothing may use a kernel while it launches that.
            ///
            /// # Errors
            /// [`Error::Call`](crate::Error::Call) if the driver refuses another reference.
            #[inline]
            pub fn retained_handle(&self) -> Result<*mut c_void> {
                let handle = RawHandle::<kind::$kind>::raw_handle(self);
                // SAFETY: `self` keeps the object alive.
                unsafe { $retain(Raw(handle)) }.map(|()| handle)
            }
        }
    )*};
}

retained_handle! {
    Context for Context: ffi::clRetainContext;
    Queue for Queue: ffi::clRetainCommandQueue;
    <T> Mem for Buffer<T>: ffi::clRetainMemObject;
    <T> Mem for Image<T>: ffi::clRetainMemObject;
    <T> Mem for Pipe<T>: ffi::clRetainMemObject;
    Sampler for Sampler: ffi::clRetainSampler;
    Program for Program: ffi::clRetainProgram;
    Kernel for Kernel: ffi::clRetainKernel;
    Event for Event: ffi::clRetainEvent;
}

impl Device {
    /// The handle with a new reference, which only a sub-device counts.
    ///
    /// # Errors
    /// [`Error::Call`](crate::Error::Call) if the driver refuses another reference.
    #[inline]
    pub fn retained_handle(&self) -> Result<*mut c_void> {
        // SAFETY: `self` keeps the device alive, and one with a parent has OpenCL 1.2.
        self.parent()
            .map_or(Ok(()), |_| unsafe { ffi::clRetainDevice(self.raw) })
            .map(|()| self.raw.0)
    }
}
