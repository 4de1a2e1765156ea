//! Commands that only some drivers have.

use std::ptr::{null, null_mut};

use cl_property_tests::raw::{check, made};
use cl_runtime::RawHandle;
use cl_sys::*;

use crate::rig::{BYTES, Rig};

type Share = unsafe extern "system" fn(
    cl_command_queue,
    u32,
    *const cl_mem,
    u32,
    *const cl_event,
    *mut cl_event,
) -> i32;

/// Acquires and releases a buffer as if it were GL's and EGL's, and once through the loader's own function.
pub fn share() {
    let rig = Rig::new();
    let names =
        ["AcquireGLObjects", "ReleaseGLObjects", "AcquireEGLObjectsKHR", "ReleaseEGLObjectsKHR"];
    let found = names.map(|name| rig.function::<Share>(&format!("clEnqueue{name}")).unwrap());
    for function in found.into_iter().chain([clEnqueueAcquireGLObjects as Share]) {
        check(unsafe { function(rig.queue, 1, &rig.buffer, 0, null(), null_mut()) });
    }
    rig.finish();
}

/// As a binding does that loads every function it knows.
pub fn look_up(names: &[&str]) {
    let rig = Rig::new();
    names.iter().for_each(|name| _ = rig.function::<usize>(name));
    rig.launch(1);
    rig.finish();
}

/// Intel's unified shared memory. It prints the kind, name and bytes of each command that is accepted.
pub fn usm() {
    type Allocate =
        extern "system" fn(cl_context, cl_device_id, usize, usize, u32, *mut i32) -> usize;
    let rig = Rig::new();
    let Some(allocate) = rig.function::<Allocate>("clSharedMemAllocINTEL") else { return };
    let (context, device) = (rig.context.raw_handle(), rig.device.raw_handle());
    let [one, other] =
        [(); 2].map(|()| made(|status| allocate(context, device, 0, BYTES, 0, status)));

    macro_rules! enqueue {
        ($row:literal, $bytes:expr, $name:ident($($argument:tt: $type:ty),*)) => {{
            type Enqueue = extern "system" fn(cl_command_queue, $($type,)* u32, usize, usize) -> i32;
            let function = rig.function::<Enqueue>(stringify!($name));
            if function.is_some_and(|function| function(rig.queue, $($argument,)* 0, 0, 0) == 0) {
                println!("{},{}", $row, $bytes);
            }
        }};
    }
    let pattern = &7;
    for blocking in [CL_FALSE, CL_TRUE, CL_FALSE] {
        enqueue! { "fill,fill usm", 400, clEnqueueMemFillINTEL(one: usize, pattern: &u32, 4: usize, 400: usize) }
        enqueue! { "fill,fill usm", 50, clEnqueueMemsetINTEL(one: usize, 7: i32, 50: usize) }
        enqueue! { "copy,copy usm", 300, clEnqueueMemcpyINTEL(blocking: u32, other: usize, one: usize, 300: usize) }
        enqueue! { "copy,copy usm", 300, clEnqueueMemcpyINTEL(blocking: u32, 0: usize, one: usize, 300: usize) }
        enqueue! { "copy,migrate usm", 200, clEnqueueMigrateMemINTEL(one: usize, 200: usize, 1: u64) }
        enqueue! { "sync,advise usm", 0, clEnqueueMemAdviseINTEL(one: usize, 100: usize, 0: u32) }
    }
    rig.finish();
}
