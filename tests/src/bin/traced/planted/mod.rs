//! Mistakes of the host that `clprobe sanitize` must find, each with a twin that is correct.
//!
//! A scenario prints the line of its faulty call as `site`, and that of the second call as `other`.

mod memory;
mod order;
mod released;

use std::ptr::{null, null_mut};

use cl_property_tests::raw::check;
use cl_sys::*;

use crate::rig::Rig;

pub fn run(family: &str, way: &str, is_buggy: bool) {
    let rig = Rig::new();
    match family {
        "order" => order::across_queues(&rig, way, is_buggy),
        "one-queue" => order::in_one_queue(&rig, way, is_buggy),
        "bytes" => order::on_other_bytes(&rig, way, is_buggy),
        "transfer" => memory::in_transfer(&rig, way, is_buggy),
        "mapped" => memory::mapped(&rig, way, is_buggy),
        "released" => released::run(&rig, way, is_buggy),
        _ => panic!("no family is called {family}"),
    }
    rig.finish();
}

fn wait_list(events: &[cl_event]) -> (u32, *const cl_event) {
    (events.len() as u32, if events.is_empty() { null() } else { events.as_ptr() })
}

/// Fills bytes of a buffer, and gives the event.
fn fill(
    queue: cl_command_queue,
    buffer: cl_mem,
    offset: usize,
    size: usize,
    after: &[cl_event],
) -> cl_event {
    let ((count, list), one, mut event) = (wait_list(after), [1u8].as_ptr().cast(), null_mut());
    check(unsafe {
        clEnqueueFillBuffer(queue, buffer, one, 1, offset, size, count, list, &mut event)
    });
    event
}
