//! Commands that only some drivers have.

use std::ptr::{null, null_mut};

use cl_property_tests::raw::check;
use cl_sys::*;

use crate::rig::Rig;

type Share = unsafe extern "system" fn(
    cl_command_queue,
    u32,
    *const cl_mem,
    u32,
    *const cl_event,
    *mut cl_event,
) -> i32;

unsafe extern "system" {
    fn clEnqueueAcquireEGLObjectsKHR(
        _: cl_command_queue,
        _: u32,
        _: *const cl_mem,
        _: u32,
        _: *const cl_event,
        _: *mut cl_event,
    ) -> i32;
    fn clEnqueueReleaseEGLObjectsKHR(
        _: cl_command_queue,
        _: u32,
        _: *const cl_mem,
        _: u32,
        _: *const cl_event,
        _: *mut cl_event,
    ) -> i32;
}

/// Acquires and releases a buffer, as if it were GL's and EGL's.
pub fn share() {
    let rig = Rig::new();
    let functions: [Share; 4] = [
        clEnqueueAcquireGLObjects,
        clEnqueueReleaseGLObjects,
        clEnqueueAcquireEGLObjectsKHR,
        clEnqueueReleaseEGLObjectsKHR,
    ];
    for function in functions {
        check(unsafe { function(rig.queue, 1, &rig.buffer, 0, null(), null_mut()) });
    }
    rig.finish();
}
