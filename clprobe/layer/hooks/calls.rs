//! The host's time in waits.

use super::enqueue::list;
use crate::driver::{Handle, Status};
use crate::{session, system};

pub fn timed<T>(function: &'static str, call: impl FnOnce() -> T) -> T {
    timed_wait(function, &[], call)
}

fn timed_wait<T>(function: &'static str, events: &[Handle], call: impl FnOnce() -> T) -> T {
    let (session, began) = (session::current(), system::now());
    let result = call();
    session.inspect(|session| session.returned_from(function, [began, system::now()], events));
    result
}

hooks! { |driver, next|
    47 => fn clFinish(queue: Handle) -> Status, for queue => {
        timed("clFinish", || next(queue))
    }

    41 => fn clWaitForEvents(count: u32, events: *const Handle) -> Status,
    for if count == 0 || events.is_null() { Handle::NULL } else { *events } => {
        timed_wait("clWaitForEvents", list(events, count as usize).unwrap_or_default(), || next(count, events))
    }
}
