//! `cl_khr_command_buffer`. Each run of a buffer is one command, since its parts have no events.
//!
//! The functions that record commands differ between revisions, and the layer needs none of them.

use clprobe_layer::protocol::note;

use super::argument::{Handles, list};
use super::arguments::*;
use super::call::Call;
use super::enqueue::Command;
use super::queues::is_disguised;
use crate::catalogue::Subject::Other;
use crate::driver::{self, Handle, Status};
use crate::folder;
use crate::objects::objects;

const INCOMPATIBLE_COMMAND_QUEUE: Status = -1140;

/// From 0.9.7 on, a buffer may run on a queue with other properties than its own has.
const FIRST_LENIENT_REVISION: u32 = 9 << 12 | 7;

pub unsafe fn create(it: clCreateCommandBufferKHR, call: &mut Call) -> Handle {
    // SAFETY: see the docs of `hooks`.
    unsafe { created(call.pass(it), it.queues, it.count) }
}

pub unsafe fn remap(it: clRemapCommandBufferKHR, call: &mut Call) -> Handle {
    // SAFETY: see the docs of `hooks`.
    unsafe { created(call.pass(it), it.queues, it.count) }
}

/// Remembers a new buffer's queues, because PoCL 3 gives a wrong answer when it is asked for them.
unsafe fn created(buffer: Handle, queues: Handles, count: u32) -> Handle {
    if buffer != Handle::NULL {
        // SAFETY: the driver has accepted the list.
        let queues = unsafe { list(queues, count as usize) }.unwrap_or_default();
        objects().command_buffers.insert(buffer, queues.to_vec());
    }
    buffer
}

pub unsafe fn enqueue(it: clEnqueueCommandBufferKHR, call: &mut Call) -> Status {
    let clEnqueueCommandBufferKHR { count, queues, buffer, waits, wait_list, event } = it;
    let own = objects().command_buffers.get(&buffer).cloned().unwrap_or_default();
    // SAFETY: the driver reads a list of the right length too, and checks its queues as we use them.
    unsafe {
        let given = (count as usize == own.len()).then(|| list(queues, own.len())).flatten();
        let queues = given.unwrap_or(&own);
        if own.iter().zip(queues).any(|(own, given)| would_be_refused(*own, *given)) {
            return INCOMPATIBLE_COMMAND_QUEUE;
        }
        let Some(&queue) = queues.first() else {
            let status = call.pass(it);
            if status == driver::SUCCESS {
                let _ = folder::leave_note(note::UNTRACED, "clEnqueueCommandBufferKHR");
            }
            return status;
        };
        let enqueue = |call: &mut Call, event| {
            let status = call.pass(clEnqueueCommandBufferKHR { event, ..it });
            (status, status)
        };
        let command = Command::new(queue, Other(&["kernel", "command buffer"]), event);
        let starts_after = Some((waits, wait_list));
        Command { starts_after, ..command }.trace(call, enqueue, |_, _| 0)
    }
}

/// Whether the driver would refuse one queue in place of another, had we not given both profiling.
unsafe fn would_be_refused(own: Handle, given: Handle) -> bool {
    // SAFETY: the caller vouches for the queue, and the driver gives the device.
    let revision = || unsafe {
        let driver = driver::of(given);
        driver.revision(driver.handle(given, driver::QUEUE_DEVICE)?, c"cl_khr_command_buffer")
    };
    is_disguised(own) != is_disguised(given)
        && revision().is_some_and(|it| it < FIRST_LENIENT_REVISION)
}
