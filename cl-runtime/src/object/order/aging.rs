//! References to objects that a thread of the driver is about to let go of. No call tells when it has,
//! so only time can.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::sync::{Mutex, Rank};

/// The driver takes microseconds.
const GRACE: Duration = Duration::from_millis(250);

/// No thread serves it, because one could be in the driver when the process exits.
pub(super) struct Aging<T>(Mutex<VecDeque<(Instant, T)>>);

impl<T> Aging<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Rank::Leaf, VecDeque::new()))
    }

    pub fn add(&self, reference: T) {
        self.0.lock().push_back((Instant::now(), reference));
    }

    pub fn release_old(&self) {
        let mut references = self.0.lock();
        let count = references.partition_point(|(since, _)| since.elapsed() > GRACE);
        let old = Vec::from_iter(references.drain(..count));
        drop(references);
        drop(old);
    }
}
