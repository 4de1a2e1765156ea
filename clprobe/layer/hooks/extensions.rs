//! The functions of extensions.

use std::ffi::c_void;

use super::enqueue::Command;
use super::{command_buffers, queues};
use crate::catalogue::Subject::Other;
use crate::driver::{self, Handle, Status, WaitList};

type Opaque = *mut c_void;

/// `queue` and `event` are the arguments of a command.
unsafe fn command(queue: Handle, names: &'static [&str; 2], event: *mut Handle) -> Command {
    // SAFETY: the caller vouches for the queue.
    Command::new(unsafe { driver::of(queue) }, queue, Other(names), event)
}

hooks_by_name! { |next|
    fn clCreateCommandQueueWithPropertiesKHR(
        context: Handle, device: Handle, list: *const u64, status: Opaque,
    ) -> Handle {
        queues::create_from_list(list, |list| next(context, device, list, status))
    }

    fn clCreateCommandBufferKHR(count: u32, queues: *const Handle, list: Opaque, status: Opaque) -> Handle {
        command_buffers::created(next(count, queues, list, status), queues, count)
    }

    fn clRemapCommandBufferKHR(
        buffer: Handle, is_automatic: u32, count: u32, queues: *const Handle, command_count: u32,
        commands: Opaque, commands_out: Opaque, status: Opaque,
    ) -> Handle {
        let copy = next(buffer, is_automatic, count, queues, command_count, commands, commands_out, status);
        command_buffers::created(copy, queues, count)
    }

    fn clEnqueueCommandBufferKHR(
        count: u32, queues: *const Handle, buffer: Handle, waits: u32, wait_list: Opaque, event: *mut Handle,
    ) -> Status {
        command_buffers::trace(buffer, queues, count, WaitList(waits, wait_list), event, |event| {
            next(count, queues, buffer, waits, wait_list, event)
        })
    }

    fn clEnqueueMemcpyINTEL(
        queue: Handle, blocking: u32, to: Opaque, from: Opaque, size: usize,
        waits: u32, wait_list: Opaque, event: *mut Handle,
    ) -> Status {
        let blocks_in = (blocking != 0).then_some("clEnqueueMemcpyINTEL");
        Command { blocks_in, ..command(queue, &["copy", "copy usm"], event) }
            .trace(|event| next(queue, blocking, to, from, size, waits, wait_list, event), || size as u64)
    }

    fn clEnqueueMemFillINTEL(
        queue: Handle, address: Opaque, pattern: Opaque, pattern_size: usize, size: usize,
        waits: u32, wait_list: Opaque, event: *mut Handle,
    ) -> Status {
        command(queue, &["fill", "fill usm"], event)
            .trace(|event| next(queue, address, pattern, pattern_size, size, waits, wait_list, event), || size as u64)
    }

    fn clEnqueueMemsetINTEL(
        queue: Handle, address: Opaque, value: i32, size: usize, waits: u32, wait_list: Opaque, event: *mut Handle,
    ) -> Status {
        command(queue, &["fill", "fill usm"], event)
            .trace(|event| next(queue, address, value, size, waits, wait_list, event), || size as u64)
    }

    fn clEnqueueMigrateMemINTEL(
        queue: Handle, address: Opaque, size: usize, flags: u64, waits: u32, wait_list: Opaque, event: *mut Handle,
    ) -> Status {
        command(queue, &["copy", "migrate usm"], event)
            .trace(|event| next(queue, address, size, flags, waits, wait_list, event), || size as u64)
    }

    fn clEnqueueMemAdviseINTEL(
        queue: Handle, address: Opaque, size: usize, advice: u32, waits: u32, wait_list: Opaque, event: *mut Handle,
    ) -> Status {
        command(queue, &["sync", "advise usm"], event)
            .trace(|event| next(queue, address, size, advice, waits, wait_list, event), || 0)
    }
}
