//! `cl_khr_command_buffer`, through those of its functions that every revision has alike.

use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use cl_property_tests::raw::{check, made};
use cl_runtime::RawHandle;
use cl_sys::*;

use crate::rig::Rig;

type Create = extern "system" fn(u32, &cl_command_queue, usize, *mut i32) -> usize;
type Record = extern "system" fn(
    usize,
    usize,
    usize,
    cl_kernel,
    u32,
    usize,
    &usize,
    usize,
    u32,
    usize,
    usize,
    usize,
) -> i32;
type Finalize = extern "system" fn(usize) -> i32;
type Enqueue = extern "system" fn(
    u32,
    *const cl_command_queue,
    usize,
    u32,
    *const cl_event,
    *mut cl_event,
) -> i32;

/// A buffer of one launch.
fn record(rig: &Rig, queue: cl_command_queue, kernel: cl_kernel) -> usize {
    let create: Create = rig.function("clCreateCommandBufferKHR").unwrap();
    let record: Record = rig.function("clCommandNDRangeKernelKHR").unwrap();
    let finalize: Finalize = rig.function("clFinalizeCommandBufferKHR").unwrap();
    let buffer = made(|status| create(1, &queue, 0, status));
    check(record(buffer, 0, 0, kernel, 1, 0, &1, 0, 0, 0, 0, 0));
    check(finalize(buffer));
    buffer
}

/// Runs a buffer of each kind of queue on its own queue and on each other, and prints what it sees.
pub fn on_every_queue() {
    let rig = Rig::new();
    let enqueue: Enqueue = rig.function("clEnqueueCommandBufferKHR").unwrap();
    let flags = [0, 0, CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE];
    let queues = flags.map(|flags| rig.new_queue(flags));
    for own in queues {
        for given in [None].into_iter().chain(queues.iter().map(Some)) {
            let (buffer, mut event) = (record(&rig, own, rig.kernel.raw_handle()), null_mut());
            let list = given.map_or(null(), std::ptr::from_ref);
            let status = enqueue(given.is_some().into(), list, buffer, 0, null(), &mut event);
            println!("enqueue {status}");
            if status == 0 {
                let (name, mut end) = (CL_PROFILING_COMMAND_END, 0u64);
                unsafe {
                    check(clWaitForEvents(1, &event));
                    println!(
                        "end {}",
                        clGetEventProfilingInfo(event, name, 8, (&raw mut end).cast(), null_mut())
                    );
                }
            }
        }
    }
}

/// Runs a slow kernel's buffer, which first waits for a gate. Prints the nanoseconds from the gate's
/// opening to the end.
pub fn behind_a_gate() {
    let rig = Rig::new();
    let enqueue: Enqueue = rig.function("clEnqueueCommandBufferKHR").unwrap();
    let (kernel, gate) = (rig.new_kernel("spin"), rig.new_gate());
    let buffer = record(&rig, rig.queue, kernel.raw_handle());
    check(enqueue(0, null(), buffer, 1, &gate, null_mut()));
    std::thread::sleep(Duration::from_millis(200));
    let opened = Instant::now();
    check(unsafe { clSetUserEventStatus(gate, CL_COMPLETE) });
    rig.finish();
    println!("{}", opened.elapsed().as_nanos());
}
