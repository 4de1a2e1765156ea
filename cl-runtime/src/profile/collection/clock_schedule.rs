//! Choosing at which enqueues to read the host's clock.

use std::sync::atomic::{AtomicU32, Ordering};

use cl_profile::ledger::HostNs;

/// The host's clock is read about this often. Clocks drift by at most 500 ns in this time.
const READING_INTERVAL: HostNs = 1_000_000;
const MAX_STRIDE: u32 = 64;

/// Says when to read the host's clock around an enqueue: at every enqueue if they are rare, and at
/// fewer as they come faster. Threads may race here, which only moves a reading.
#[derive(Default)]
pub(super) struct ClockSchedule {
    countdown: AtomicU32,
}

#[derive(Default)]
pub(super) struct LastReading {
    at: HostNs,
    stride: u32,
}

impl ClockSchedule {
    pub fn is_due(&self) -> bool {
        let left = self.countdown.load(Ordering::Relaxed);
        self.countdown.store(left.saturating_sub(1), Ordering::Relaxed);
        left == 0
    }

    pub fn make_due(&self) {
        self.countdown.store(0, Ordering::Relaxed);
    }

    pub fn note_reading(&self, last: &mut LastReading, at: HostNs) {
        let is_recent = at - last.at < READING_INTERVAL;
        *last = LastReading {
            at,
            stride: if is_recent { MAX_STRIDE.min(2 * last.stride + 1) } else { 0 },
        };
        self.countdown.store(last.stride, Ordering::Relaxed);
    }
}
