//! References to events that a thread of the driver is about to let go of. No call tells when it has,
//! so only time can.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::object::handle::OwnedEvent;
use crate::sync::{Mutex, Rank};

/// The driver takes microseconds.
const GRACE: Duration = Duration::from_millis(250);

/// No thread serves it, because one could be in the driver when the process exits.
pub(super) struct AgingEvents(Mutex<VecDeque<(Instant, OwnedEvent)>>);

impl AgingEvents {
    pub const fn new() -> Self {
        Self(Mutex::new(Rank::Leaf, VecDeque::new()))
    }

    pub fn add(&self, event: OwnedEvent) {
        self.0.lock().push_back((Instant::now(), event));
    }

    pub fn release_old(&self) {
        let mut events = self.0.lock();
        let count = events.partition_point(|(since, _)| since.elapsed() > GRACE);
        let old = Vec::from_iter(events.drain(..count));
        drop(events);
        drop(old);
    }
}
