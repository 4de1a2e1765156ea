//! Reads of buffers, and which wait is for the latest of them.

use std::cell::Cell;

use super::argument::list;
use super::arguments::{clEnqueueReadBuffer, clWaitForEvents};
use super::call::Call;
use super::{commands, round_trips, waits};
use crate::driver::{Handle, SUCCESS, Status};

thread_local! {
    /// The event and the bytes of this thread's latest read. The event is only ever compared.
    static LATEST_READ: Cell<(Handle, u64)> = const { Cell::new((Handle::NULL, 0)) };
}

pub unsafe fn read_buffer(it: clEnqueueReadBuffer, call: &mut Call) -> Status {
    // SAFETY: see the docs of `hooks`.
    let (ahead, status) = unsafe { (round_trips::hash_ahead(it, call), commands::run(it, call)) };
    if status == SUCCESS {
        // SAFETY: the driver has accepted the read.
        unsafe { round_trips::downloaded(it, ahead, call) };
        // SAFETY: the driver has written an event there, unless the place is null.
        let event = unsafe { it.event.as_ref() }.copied().unwrap_or(Handle::NULL);
        LATEST_READ.set((event, it.size as u64));
    }
    status
}

/// If the wait is for the thread's latest read, its record gets that read's bytes. The tool can then
/// tell a program that blocks on each read from one that waits for an earlier step's.
pub unsafe fn wait_for_events(it: clWaitForEvents, call: &mut Call) -> Status {
    let (read, bytes) = LATEST_READ.get();
    // SAFETY: see the docs of `hooks`.
    unsafe {
        if list(it.events, it.count as usize).is_some_and(|events| events.contains(&read)) {
            call.record.bytes = bytes;
        }
        waits::for_events(it, call)
    }
}
