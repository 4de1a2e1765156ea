//! For `--deep`: whether a write changes anything. Only the device knows what kernels have done to its
//! memory, so a range that was written before is read back.

use std::sync::atomic::Ordering::SeqCst;

use cl_profile::collect::CommandEvent;
use clprobe_layer::protocol::records::{Overhead, call};
use clprobe_layer::protocol::{HostNs, note};

use super::argument::list;
use super::arguments::*;
use super::call::Call;
use super::commands;
use super::events::UNSET_GATES;
use crate::collection::CALLBACKS;
use crate::driver::{self, Handle, SUCCESS, Status};
use crate::event::HeldEvent;
use crate::objects::objects;
use crate::{folder, system};

/// The first piece is small, because most writes differ at once.
const FIRST_PIECE: usize = 64 << 10;
const PIECE: usize = 16 << 20;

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
        let uploads = &mut objects().uploads;
        if uploads.len() == MAX_BUFFERS && !uploads.contains_key(&it.buffer) {
            uploads.pop_first();
        }
        let ranges = uploads.entry(it.buffer).or_default();
        ranges.extend((ranges.len() < MAX_RANGES).then_some(range));
    }
    status
}

unsafe fn is_on_device(it: clEnqueueWriteBuffer) -> Option<bool> {
    let mut done = 0;
    while done < it.size {
        let len = (it.size - done).min(if done == 0 { FIRST_PIECE } else { PIECE });
        // SAFETY: the driver has accepted this range before, and is about to read the host's bytes.
        // Commands that are to fill those bytes have ended once our read has.
        if unsafe {
            read(it, it.offset + done, len)?
                != list(it.host.cast::<u8>(), it.size)?.get(done..done + len)?
        } {
            return Some(false);
        }
        done += len;
    }
    Some(true)
}

/// Reads a range of the buffer back. Gives `None` where the read might wait for this very thread:
/// behind a gate, or in a callback.
unsafe fn read(it: clEnqueueWriteBuffer, offset: usize, len: usize) -> Option<Vec<u8>> {
    let may_wait = || UNSET_GATES.load(SeqCst) == 0 && CALLBACKS.load(SeqCst) == 0;
    let mut bytes = may_wait().then(|| vec![0; len])?;
    // SAFETY: the driver checks the handles as it would the write's. The bytes outlive the command.
    unsafe {
        let (driver, mut handle) = (driver::of(it.queue), Handle::NULL);
        let read = clEnqueueReadBuffer {
            queue: it.queue,
            buffer: it.buffer,
            blocking: 0,
            offset,
            size: len,
            host: bytes.as_mut_ptr().cast(),
            waits: it.waits,
            wait_list: it.wait_list,
            event: &mut handle,
        };
        (read.send_to(driver)? == SUCCESS).then(|| clFlush { queue: it.queue }.send_to(driver))?;
        let event = HeldEvent { handle, marker: Handle::NULL, driver };
        system::poll(HostNs::MAX, || event.raw_status().is_none_or(|it| it <= 0) || !may_wait());
        let is_complete = event.is_complete();
        event.release();
        if !is_complete {
            std::mem::forget(bytes);
            return None;
        }
    }
    Some(bytes)
}
