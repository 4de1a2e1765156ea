//! What happens around every command.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use clprobe_layer::protocol::records::{self, call, chosen};

use super::argument::{EventOut, Handles};
use super::arguments::{Arguments, clEnqueueMarkerWithWaitList};
use super::call::{Call, Waited};
use crate::catalogue::{Subject, Whereabouts};
use crate::crash;
use crate::driver::{self, Handle, SUCCESS, Status, Table};
use crate::event::HeldEvent;
use crate::objects::objects;
use crate::queue_log::{Context, Pending};
use crate::variants::Key;

/// Smaller transfers gain little from pinned memory.
const LARGE_BYTES: u64 = 1 << 20;

pub struct Command {
    pub queue: Handle,
    pub subject: Subject,
    /// A launch's sizes.
    pub shape: Key,
    /// Whether the call waits for the command.
    pub is_blocking: bool,
    pub has_wait_list: bool,
    /// The address of a transfer's host memory.
    pub host: Option<u64>,
    /// The wait list of a command whose own `START` cannot be trusted. Drivers give a command
    /// buffer the times of a marker behind it, so its start is taken from a marker of ours before
    /// it.
    pub starts_after: Option<(u32, Handles)>,
    /// Where the program wants the event, or null.
    pub event: EventOut,
}

impl Command {
    #[inline]
    pub fn new(queue: Handle, subject: Subject, event: EventOut) -> Self {
        Self {
            queue,
            subject,
            shape: Key::NONE,
            is_blocking: false,
            has_wait_list: false,
            host: None,
            starts_after: None,
            event,
        }
    }

    /// Counts, enqueues and times the command, whose fields must be the arguments of `call`.
    /// `enqueue` calls the driver with a place for the event. `size` runs only if the driver
    /// accepts the command, so it may trust the arguments.
    #[inline(always)]
    pub unsafe fn trace<T: Copy>(
        self,
        call: &mut Call,
        enqueue: impl FnOnce(&mut Call, EventOut) -> (T, Status),
        size: impl FnOnce(&Table, T) -> u64,
    ) -> T {
        let Self { queue, subject, shape, is_blocking, has_wait_list, host, starts_after, event } =
            self;
        let Some(thread) = call.thread else { return enqueue(call, event).0 };
        // SAFETY: the caller vouches for the handles.
        let (session, driver) = (thread.session, unsafe { driver::of(queue) });
        let command = Whereabouts { subject, queue, scope: thread.ranges.scope() };
        // SAFETY: the caller vouches for the handles.
        let find =
            |key: &Key| unsafe { session.catalogue.find(&thread.places, driver, command, key) };
        let place = if call.is_counted { find(&shape) } else { None };
        call.may_wait_for(queue);
        thread.slot.row.store(place.and_then(|it| it.row).map_or(0, |row| row + 1), Relaxed);
        if place.is_some_and(|it| it.is_kernel && it.runs_in_process) {
            crash::watch();
        }

        // The command is counted before the driver has it, because a kernel can crash the process
        // at once.
        let counts = place.and_then(|place| place.counts);
        let is_first = counts.is_none_or(|counts| counts.count.fetch_add(1, Relaxed) == 0);
        // A variant's first launch is always timed, or a kernel that runs once would have no time.
        let is_by_chance =
            session.plan.one_launch_in > 1 && !is_first && place.is_some_and(|it| it.is_kernel);
        let is_timed = counts.is_some() && (!is_by_chance || thread.draws_launch());
        let skipped = counts.filter(|_| !is_timed).map(|counts| &counts.skipped);
        skipped.inspect(|skipped| _ = skipped.fetch_add(1, Relaxed));

        let mut hidden = Handle::NULL;
        let event_out = if is_timed && event.is_null() { &raw mut hidden } else { event };
        let mut marker = Handle::NULL;
        if let Some((waits, wait_list)) = starts_after.filter(|_| is_timed) {
            call.start_clock();
            let ours = clEnqueueMarkerWithWaitList { queue, waits, wait_list, event: &mut marker };
            // SAFETY: the driver checks these as it would the command's.
            if unsafe { ours.send_to(driver) } != Some(SUCCESS) {
                marker = Handle::NULL;
            }
        }
        let (output, status) = enqueue(call, event_out);
        // SAFETY: the driver has written an event there, which the program has not seen yet.
        let has_reference = is_timed
            && status == SUCCESS
            && unsafe {
                *event_out != Handle::NULL
                    && (event.is_null() || driver.retain_event(*event_out) == SUCCESS)
            };
        // SAFETY: the driver has written an event there, which the program has not seen yet.
        let handle = if has_reference { unsafe { *event_out } } else { Handle::NULL };
        let held = HeldEvent { handle, marker, driver };
        if is_blocking {
            call.record.flags |= call::IS_BLOCKING;
            call.waited_for = Some(Waited::Queue(queue, handle));
        }
        if !has_reference {
            // SAFETY: `held` is not used again.
            unsafe { held.release() };
        }
        if status != SUCCESS {
            counts.map(|counts| &counts.count).into_iter().chain(skipped).for_each(take_back);
            return output;
        }

        // `size` also keeps track of mappings, so it runs outside the window too.
        let size = size(driver, output);
        let Some(mut place) = place else { return output };
        if !event.is_null() {
            place.log.note_event_given();
        }
        let Some((row, counts)) = place.row.zip(counts) else {
            if !matches!(subject, Subject::Other(["sync", _])) {
                call.record.flags |= call::IS_UNRECORDED;
            }
            return output;
        };
        if !place.is_kernel {
            // The transfer's size was not known when it was counted, so its count moves to its
            // variant now.
            place = find(&Key::of_transfer(size)).unwrap_or(place);
            let sized = place.counts.unwrap_or(counts);
            sized.count.fetch_add(1, Relaxed);
            take_back(&counts.count);
            sized.bytes.fetch_add(size, Relaxed);
            call.record.bytes = size;
        }
        (call.record.row, call.record.variant) = (row as u16, place.variant);
        call.record.queue = place.log.number as u16;
        call.record.flags |= call::HAS_ROW | if place.is_in_order { call::IS_IN_ORDER } else { 0 };
        if host.is_some_and(|host| size >= LARGE_BYTES && !objects().is_mapped(host)) {
            call.record.flags |= call::IS_PAGEABLE;
        }
        if has_reference {
            // Clover's events end some time after a blocking call returns. A write is not waited
            // for, because it may rightly return before its command ends.
            if is_blocking && matches!(subject, Subject::Other(["read" | "map", _])) {
                // SAFETY: we have a reference.
                unsafe { driver.wait_for_event(handle) };
            }
            let record = records::Command {
                began: call.record.began,
                returned: call.record.returned,
                size,
                thread: thread.id,
                queue: place.log.number,
                row,
                variant: place.variant,
                chosen: match is_by_chance {
                    true => chosen::BY_CHANCE,
                    false if is_first && place.is_kernel => chosen::AS_FIRST,
                    false => chosen::ALWAYS,
                },
                ..records::Command::default()
            };
            let context = Context {
                site: call.record.site,
                has_wait_list,
                tells_running: place.runs_in_process,
            };
            let pending = Pending { event: held, is_in_order: place.is_in_order, record, context };
            session.collection.follow(place.log, pending, &thread.writer);
        }
        output
    }
}

fn take_back(counter: &AtomicU64) {
    counter.fetch_sub(1, Relaxed);
}
