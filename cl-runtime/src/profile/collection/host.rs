//! The host's clock and threads.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Instant, SystemTime};

use cl_profile::ledger::{HostNs, Process, Window};

/// All profilers and instruments of a process count from one moment.
static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

pub fn at(instant: Instant) -> HostNs {
    instant.saturating_duration_since(*EPOCH).as_nanos() as HostNs
}

pub fn now() -> HostNs {
    EPOCH.elapsed().as_nanos() as HostNs
}

thread_local!(static BEFORE_LAST_ENQUEUE: Cell<HostNs> = const { Cell::new(Window::OPEN.from) });

/// A reading of the clock that is no later than this thread's current enqueue. `before` is that
/// enqueue's own reading, if it has one. Otherwise an earlier enqueue's reading serves.
pub fn before_enqueue(before: Option<HostNs>) -> HostNs {
    before.inspect(|before| BEFORE_LAST_ENQUEUE.set(*before));
    BEFORE_LAST_ENQUEUE.get()
}

/// Notes that this thread uses `queue`, and gives how often it has turned from one queue to
/// another.
pub fn queue_switches(queue: usize) -> u32 {
    thread_local!(static LAST: Cell<(usize, u32)> = const { Cell::new((0, 0)) });
    let (last, switches) = LAST.get();
    let switches = switches.wrapping_add((last != queue).into());
    LAST.set((queue, switches));
    switches
}

/// This thread's number. Threads are numbered from 1, as they are first seen.
pub fn thread() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    thread_local!(static NUMBER: u32 = NEXT.fetch_add(1, Ordering::Relaxed));
    NUMBER.with(|number| *number)
}

pub fn process() -> Process {
    let program = std::env::current_exe().unwrap_or_default();
    let time_of_day = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    Process {
        program: program.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        pid: std::process::id(),
        rank: None,
        epoch_unix_ns: time_of_day.as_nanos() as i64 - now(),
        began: now(),
    }
}
