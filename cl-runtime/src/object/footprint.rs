//! How much memory a context's buffers, images and pipes take.

use std::sync::{Arc, Weak};

use crate::sync::{Mutex, Rank};

#[derive(Default)]
pub(crate) struct Footprint {
    bytes: u64,
    tallies: Vec<Weak<Mutex<Totals>>>,
}

/// What has happened since a [`Tally`] began.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub objects_created: u64,
    pub bytes_allocated: u64,
    pub peak_bytes: u64,
    pub bytes_in_use: u64,
}

/// Follows a context's footprint for as long as it lives.
#[derive(Debug)]
pub(crate) struct Tally(Arc<Mutex<Totals>>);

impl Tally {
    pub fn totals(&self) -> Totals {
        *self.0.lock()
    }
}

impl Footprint {
    pub(super) fn begin_tally(&mut self) -> Tally {
        let bytes = self.bytes;
        let totals = Totals { peak_bytes: bytes, bytes_in_use: bytes, ..Totals::default() };
        let totals = Arc::new(Mutex::new(Rank::Leaf, totals));
        self.tallies.retain(|tally| tally.strong_count() > 0);
        self.tallies.push(Arc::downgrade(&totals));
        Tally(totals)
    }

    pub(super) fn add(&mut self, bytes: u64) {
        self.bytes = self.bytes.wrapping_add(bytes);
        self.tell(|totals| {
            totals.objects_created += 1;
            totals.bytes_allocated = totals.bytes_allocated.saturating_add(bytes);
        });
    }

    pub(super) fn remove(&mut self, bytes: u64) {
        self.bytes = self.bytes.wrapping_sub(bytes);
        self.tell(|_| {});
    }

    fn tell(&self, update: impl Fn(&mut Totals)) {
        for tally in self.tallies.iter().filter_map(Weak::upgrade) {
            let mut totals = tally.lock();
            totals.bytes_in_use = self.bytes;
            totals.peak_bytes = totals.peak_bytes.max(self.bytes);
            update(&mut totals);
        }
    }
}
