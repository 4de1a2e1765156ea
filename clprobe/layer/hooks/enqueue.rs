//! What happens around every command.

use crate::catalogue::Subject;
use crate::driver::{Handle, SUCCESS, Status, Table, WaitList};
use crate::event::HeldEvent;
use crate::variants::Key;
use crate::{session, system};

pub struct Command {
    pub driver: &'static Table,
    pub queue: Handle,
    pub subject: Subject,
    /// A launch's sizes.
    pub launch: Option<Key>,
    /// The function's name, if this call waits for the command.
    pub blocks_in: Option<&'static str>,
    /// The wait list of a command whose own START cannot be trusted. Drivers give a command buffer
    /// the times of a marker behind it, so it starts when a marker of ours before it ends.
    pub starts_after: Option<WaitList>,
    /// Where the program wants the event, or null.
    pub event: *mut Handle,
}

impl Command {
    #[inline]
    pub fn new(
        driver: &'static Table,
        queue: Handle,
        subject: Subject,
        event: *mut Handle,
    ) -> Self {
        Self { driver, queue, subject, launch: None, blocks_in: None, starts_after: None, event }
    }

    /// `enqueue` calls the driver with a place for the event. `size` runs only if that succeeds, so
    /// it may trust the arguments.
    ///
    /// # Safety
    /// The fields are the arguments of the call that `enqueue` makes.
    #[inline]
    pub unsafe fn trace(
        self,
        enqueue: impl FnOnce(*mut Handle) -> Status,
        size: impl FnOnce() -> u64,
    ) -> Status {
        let Self { driver, queue, subject, launch, blocks_in, starts_after, event } = self;
        let Some(session) = session::current() else { return enqueue(event) };
        // SAFETY: the caller vouches for the handles.
        let ticket = unsafe { session.admit(driver, queue, subject, launch) };
        let is_timed = ticket.as_ref().is_some_and(|ticket| ticket.is_timed);
        let reads_clock = blocks_in.is_some() || ticket.as_ref().is_some_and(|it| it.reads_clock);

        let mut hidden = Handle::NULL;
        let place = if is_timed && event.is_null() { &raw mut hidden } else { event };
        let before = if reads_clock { system::now() } else { system::earlier() };
        let marker = starts_after.filter(|_| is_timed).and_then(|waits| {
            // SAFETY: the driver checks these as it would the command's.
            unsafe { driver.enqueue_marker(queue, waits) }
        });
        let status = enqueue(place);
        let host = [before, if reads_clock { system::now() } else { 0 }];

        // SAFETY: the driver has written an event there, which the program has not seen yet.
        let own_reference = || unsafe {
            let is_held = *place != Handle::NULL
                && (event.is_null() || driver.retain_event(*place) == SUCCESS);
            is_held.then_some(*place)
        };
        let handle = (is_timed && status == SUCCESS).then(own_reference).flatten();
        match (ticket, handle) {
            (Some(ticket), Some(handle)) => {
                // Clover's events lag behind a blocking call. A write may rightly return early.
                if blocks_in.is_some() && matches!(subject, Subject::Other(["read" | "map", _])) {
                    // SAFETY: we have a reference.
                    unsafe { driver.wait_for_event(handle) };
                }
                session.follow(ticket, HeldEvent { handle, marker, driver }, size(), host);
            }
            (ticket, _) => {
                if let Some(ticket) = ticket.filter(|_| status != SUCCESS) {
                    session.desk().take_back(ticket);
                }
                // SAFETY: the reference is ours, and is not used again.
                marker.inspect(|marker| _ = unsafe { driver.release_event(*marker) });
            }
        }
        blocks_in.inspect(|function| session.returned_from(function, host, handle.as_slice()));
        status
    }
}

/// `items` is null, or has that many.
#[inline]
pub unsafe fn list<'a, T>(items: *const T, count: usize) -> Option<&'a [T]> {
    // SAFETY: the caller vouches for the length.
    (!items.is_null()).then(|| unsafe { std::slice::from_raw_parts(items, count) })
}
