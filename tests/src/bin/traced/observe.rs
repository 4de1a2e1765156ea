//! Prints what a program can see of its queues, events and errors, to compare traced with untraced.

use std::ptr::{null, null_mut};

use cl_runtime::RawHandle;
use cl_sys::*;

use crate::rig::{self, Rig};

const CL_QUEUE_PROPERTIES_ARRAY: u32 = 0x1098;
const PROPERTIES: u64 = CL_QUEUE_PROPERTIES as u64;

type GetInfo = unsafe extern "system" fn(*mut c_void, u32, usize, *mut c_void, *mut usize) -> i32;

/// The status, the size and the value.
fn ask(get: GetInfo, object: *mut c_void, name: u32, room: usize) -> (i32, usize, [u64; 4]) {
    let (mut size, mut value) = (0, [0u64; 4]);
    let status = unsafe { get(object, name, room, value.as_mut_ptr().cast(), &mut size) };
    if status == 0 { (status, size, value) } else { (status, 0, [0; 4]) }
}

pub fn run() {
    let rig = Rig::new();
    let (context, device) = (rig.context.raw_handle(), rig.device.raw_handle());
    for flags in [0, CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 1 << 20] {
        println!("flags {flags}");
        observe(&rig, &[], |status| unsafe {
            clCreateCommandQueue(context, device, flags, status)
        });
    }
    let lists: [&[u64]; 5] = [&[], &[0], &[PROPERTIES, 0, 0], &[PROPERTIES, 2, 0], &[0x7777, 1, 0]];
    for list in lists.into_iter().filter(|_| rig.is_at_least(2, 0)) {
        println!("list {list:?}");
        let pointer = if list.is_empty() { null() } else { list.as_ptr() };
        observe(&rig, list, |status| unsafe {
            clCreateCommandQueueWithProperties(context, device, pointer, status)
        });
    }
    refusals(&rig);
}

fn observe(rig: &Rig, list: &[u64], create: impl FnOnce(*mut i32) -> cl_command_queue) {
    let mut status = 1;
    let queue = create(&mut status);
    println!("  status {status}");
    if status != 0 {
        return;
    }
    println!("  flags {:?}", ask(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, 8));
    for room in [32, 8].into_iter().filter(|_| rig.is_at_least(3, 0)) {
        println!(
            "  {list:?} reads back {:?}",
            ask(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES_ARRAY, room)
        );
    }
    let mut event = null_mut();
    rig::launch(queue, rig.kernel.raw_handle(), &[], null_mut());
    rig::launch(queue, rig.kernel.raw_handle(), &[], &mut event);
    println!("  wait {:?}", unsafe {
        (clWaitForEvents(1, &event), clFinish(queue), rig::status_of(event))
    });
    // A driver's own thread may still be letting go.
    std::thread::sleep(std::time::Duration::from_millis(50));
    println!("  event {:?}", ask(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT, 4));
    println!("  queue {:?}", ask(clGetCommandQueueInfo, queue, CL_QUEUE_REFERENCE_COUNT, 4));
    println!("  end {}", ask(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, 8).0);
    println!("  release {:?}", unsafe { (clReleaseEvent(event), clReleaseCommandQueue(queue)) });
}

fn refusals(rig: &Rig) {
    let (queue, kernel, none) = (rig.queue, rig.new_kernel("decrement"), null_mut());
    let launch = |queue, kernel, dimensions| unsafe {
        clEnqueueNDRangeKernel(queue, kernel, dimensions, null(), &1, null(), 0, null(), none)
    };
    println!("no queue {}", launch(null_mut(), kernel.raw_handle(), 1));
    println!("no dimensions {}", launch(queue, kernel.raw_handle(), 0));
    unsafe {
        println!("no event {}", clEnqueueMarker(queue, none));
        println!("no events {}", clWaitForEvents(0, null()));
        println!(
            "nowhere {}",
            clEnqueueReadBuffer(queue, rig.buffer, 1, 0, 4, null_mut(), 0, null(), none)
        );
        let mut status = 1;
        let address = clEnqueueMapBuffer(
            queue,
            rig.buffer,
            1,
            CL_MAP_READ,
            1 << 20,
            4,
            0,
            null(),
            none,
            &mut status,
        );
        println!("outside {address:?} {status}");
    }
}
