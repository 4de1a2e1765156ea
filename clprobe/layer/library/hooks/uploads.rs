//! For `--deep`: whether a write changes anything. Only the device knows what kernels have done to its
//! memory, so a range that was written before is read back. Each upload is also shown to `round_trips`.

use clprobe_layer::protocol::note;
use clprobe_layer::protocol::records::{Overhead, call};

use super::argument::list;
use super::arguments::*;
use super::call::Call;
use super::own_reads::Range;
use super::{commands, round_trips};
use crate::driver::{Handle, SUCCESS, Status};
use crate::objects::objects;
use crate::{folder, system};

const COPY_HOST_PTR: u64 = 1 << 5;

/// The most ranges that are remembered for a buffer, and the most buffers.
const MAX_RANGES: usize = 256;
const MAX_BUFFERS: usize = 4096;

pub unsafe fn write_buffer(it: clEnqueueWriteBuffer, call: &mut Call) -> Status {
    let thread = call.thread.filter(|thread| thread.session.plan.compares_uploads);
    let range = (it.offset, it.size);
    let is_written = || objects().uploads.get(&it.buffer).is_some_and(|it| it.contains(&range));
    if let Some(thread) = thread.filter(|_| call.is_counted && is_written()) {
        let began = system::now();
        // SAFETY: see the docs of `hooks`.
        match unsafe { is_on_device(it) } {
            Some(true) => call.record.flags |= call::IS_COMPARED | call::IS_REPEAT,
            Some(false) => call.record.flags |= call::IS_COMPARED,
            None => _ = folder::leave_note(note::NOT_COMPARED, ""),
        }
        thread.writer.write(Overhead { began, ended: system::now() });
    }
    // SAFETY: see the docs of `hooks`.
    let status = unsafe { commands::run(it, call) };
    if thread.is_some() && status == SUCCESS {
        // SAFETY: the driver has accepted the queue and the host's bytes, which the program may not
        // free before this call has returned.
        unsafe {
            round_trips::uploaded(
                || round_trips::context_of(it.queue),
                it.host.cast(),
                it.size,
                call,
            )
        };
        let uploads = &mut objects().uploads;
        if uploads.len() == MAX_BUFFERS && !uploads.contains_key(&it.buffer) {
            uploads.pop_first();
        }
        let ranges = uploads.entry(it.buffer).or_default();
        ranges.extend((ranges.len() < MAX_RANGES).then_some(range));
    }
    status
}

/// A buffer that is created with `CL_MEM_COPY_HOST_PTR` is an upload too.
pub unsafe fn create_buffer<A: Arguments<Output = Handle>>(it: A, call: &mut Call) -> Handle {
    // SAFETY: see the docs of `hooks`.
    let buffer = unsafe { call.pass(it) };
    let number = |name| it.named(name).unwrap_or(0);
    if buffer != Handle::NULL && number("flags") & COPY_HOST_PTR != 0 {
        let (context, host) = (Handle::at(number("context") as usize), number("host") as *const u8);
        // SAFETY: the driver has just read the host's bytes.
        unsafe { round_trips::uploaded(|| Some(context), host, number("size") as usize, call) };
    }
    buffer
}

unsafe fn is_on_device(it: clEnqueueWriteBuffer) -> Option<bool> {
    let clEnqueueWriteBuffer { queue, buffer, offset, size, waits, wait_list, .. } = it;
    let mut done = 0;
    // SAFETY: the driver has accepted this range before, and is about to read the host's bytes.
    // Commands that are to fill those bytes have ended once our read has.
    unsafe {
        for piece in (Range { queue, buffer, offset, size, waits, wait_list }).pieces() {
            let piece = piece?;
            if piece != list(it.host.cast::<u8>(), size)?.get(done..done + piece.len())? {
                return Some(false);
            }
            done += piece.len();
        }
    }
    Some(true)
}
