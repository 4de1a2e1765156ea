//! The calls that only wait.

use super::argument::list;
use super::arguments::{clFinish, clWaitForEvents};
use super::call::{Call, Waited};
use crate::driver::{Handle, Status};

pub unsafe fn finish(it: clFinish, call: &mut Call) -> Status {
    call.waited_for = Some(Waited::Queue(it.queue, Handle::NULL));
    call.may_wait_for(it.queue);
    // SAFETY: see the docs of `hooks`.
    unsafe { call.pass(it) }
}

pub unsafe fn for_events(it: clWaitForEvents, call: &mut Call) -> Status {
    // SAFETY: see the docs of `hooks`.
    unsafe {
        let events = list(it.events, it.count as usize);
        call.waited_for = events.map(|events| Waited::Events(events));
        call.may_wait_for(events.and_then(<[_]>::last).copied().unwrap_or(Handle::NULL));
        call.pass(it)
    }
}
