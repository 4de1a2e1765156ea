//! References to objects that a thread of the driver is about to let go of. No call tells when it has,
//! so only time can.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::sync::{Mutex, Rank};

/// The driver takes microseconds.
const GRACE: Duration = Duration::from_millis(250);

/// For references that outlive their context. With `Fault::SubDeviceIsNotKept`, each must come with
/// its devices.
pub(super) static AGING: Aging = Aging::new();

/// The list has no thread of its own, because that thread could be in the driver when the process exits.
pub(super) struct Aging(Mutex<VecDeque<(Instant, Box<dyn Send>)>>);

impl Aging {
    pub const fn new() -> Self {
        Self(Mutex::new(Rank::Leaf, VecDeque::new()))
    }

    /// Keeps the references for the grace period at least, and releases those that are old enough.
    pub fn add(&self, references: Box<dyn Send>) {
        self.0.lock().push_back((Instant::now(), references));
        self.release_old();
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    pub fn release_old(&self) {
        let take_old = || {
            let mut references = self.0.lock();
            references.front().filter(|(since, _)| since.elapsed() > GRACE)?;
            references.pop_front()
        };
        while take_old().is_some() {}
    }
}
