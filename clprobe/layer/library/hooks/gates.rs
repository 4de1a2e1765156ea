//! Tells the tool what each command and wait depends on, while a user event could hold it for ever.

use std::ptr::with_exposed_provenance;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;

use clprobe_layer::protocol::Role;
use clprobe_layer::protocol::records::Waits;

use super::argument::list;
use super::arguments::Arguments;
use crate::driver::{self, Handle};
use crate::stream::Writer;

/// The program's user events that have no status yet.
pub static UNSET_GATES: AtomicIsize = AtomicIsize::new(0);

pub const OUT_OF_ORDER: u64 = 1;

/// Of a longer list of events, the rest is left out.
const LONGEST_LIST: u64 = 4096;

#[inline(always)]
pub unsafe fn note_waits<A: Arguments>(it: A, writer: &Writer) {
    let is_command_or_wait = A::FUNCTION.role() == Role::Wait || const { A::FUNCTION.is_enqueue() };
    if is_command_or_wait && UNSET_GATES.load(Relaxed) != 0 {
        let events = it.named("wait_list").zip(it.named("waits"));
        let events = events.or(it.named("events").zip(it.named("count"))).unwrap_or_default();
        let waits = Waits {
            queue: it.named("queue").unwrap_or(0),
            function: A::FUNCTION as u32,
            is_in_order: 0,
        };
        // SAFETY: the arguments are the program's.
        unsafe { write(waits, events, writer) };
    }
}

#[cold]
unsafe fn write(waits: Waits, (events, count): (u64, u64), writer: &Writer) {
    let (queue, len) = (Handle::at(waits.queue as usize), count.min(LONGEST_LIST) as usize);
    // SAFETY: the driver is about to read the list, and checks the queue as it would the call's.
    let (events, flags) = unsafe {
        let flags = (queue != Handle::NULL)
            .then(|| driver::of(queue).number(queue, driver::QUEUE_PROPERTIES));
        (list(with_exposed_provenance::<usize>(events as usize), len), flags.flatten())
    };
    let text =
        Vec::from_iter(events.unwrap_or_default().iter().flat_map(|it| (*it as u64).to_ne_bytes()));
    let is_in_order = flags.is_some_and(|flags| flags & OUT_OF_ORDER == 0).into();
    writer.write_with(Waits { is_in_order, ..waits }, &[&text]);
}
