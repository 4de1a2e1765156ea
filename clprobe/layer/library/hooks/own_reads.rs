//! For `--deep`: the layer's own reads of the program's buffers.

use std::sync::atomic::Ordering::SeqCst;

use cl_profile::collect::CommandEvent;
use clprobe_layer::protocol::HostNs;

use super::argument::Handles;
use super::arguments::*;
use super::gates::UNSET_GATES;
use crate::collection::CALLBACKS;
use crate::driver::{self, Handle, SUCCESS};
use crate::event::HeldEvent;
use crate::system;

/// The first piece is small, because most comparisons end there.
const FIRST_PIECE: usize = 64 << 10;
const PIECE: usize = 16 << 20;

/// A range of a buffer, with the queue and the wait list of the program's command that names it.
#[derive(Clone, Copy)]
pub struct Range {
    pub queue: Handle,
    pub buffer: Handle,
    pub offset: usize,
    pub size: usize,
    pub waits: u32,
    pub wait_list: Handles,
}

impl Range {
    /// The range's bytes, as they are when the program's command runs. Each piece is read when it is
    /// asked for, and is `None` if it cannot be. Use the result only during the program's call.
    pub unsafe fn pieces(self) -> impl Iterator<Item = Option<Vec<u8>>> {
        let mut done = 0;
        std::iter::from_fn(move || {
            let len = (self.size - done).min(if done == 0 { FIRST_PIECE } else { PIECE });
            let offset = self.offset.saturating_add(done);
            done += len;
            // SAFETY: see the docs of `hooks`.
            (len > 0).then(|| unsafe { read(self, offset, len) })
        })
    }
}

/// Reads a range of the buffer back. Gives `None` where the read might wait for this very thread:
/// behind a gate, or in a callback.
unsafe fn read(it: Range, offset: usize, len: usize) -> Option<Vec<u8>> {
    let may_wait = || UNSET_GATES.load(SeqCst) == 0 && CALLBACKS.load(SeqCst) == 0;
    let mut bytes = may_wait().then(|| vec![0; len])?;
    // SAFETY: the driver checks the handles as it would the program's. The bytes outlive the command.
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
