//! The ranges with which a process marks its phases. Each becomes a span of the thread that began it.

use std::collections::BTreeMap;
use std::ops::Range;

use cl_profile::ledger::Ledger;
use clprobe_layer::protocol::HostNs;
use clprobe_layer::protocol::records::{RangeBegan, RangeEnded};

/// Past this many open ranges, the program has forgotten to end them, and new ones get no span.
const MAX_OPEN: usize = 10_000;

#[derive(Clone, Default)]
pub struct Ranges {
    /// The path, the thread and the start of each open range, by its id.
    open: BTreeMap<u64, (String, u32, HostNs)>,
}

impl Ranges {
    pub fn begin(&mut self, RangeBegan { id, at }: RangeBegan, path: String, thread: u32) {
        if self.open.len() < MAX_OPEN {
            self.open.insert(id, (path, thread, at));
        }
    }

    /// Enters the part of the range that lies in `window`.
    pub fn end(
        &mut self,
        RangeEnded { id, at }: RangeEnded,
        window: &Range<HostNs>,
        ledger: &mut Ledger,
    ) {
        let Some((path, thread, began)) = self.open.remove(&id) else { return };
        let (began, ended) = (began.max(window.start), at.min(window.end));
        if began <= ended {
            ledger.host_span(&path, thread, began, ended);
        }
    }

    /// Ends the ranges that are still open, as after a crash, with the window.
    pub fn end_all(&mut self, window: &Range<HostNs>, ledger: &mut Ledger) {
        while let Some((&id, _)) = self.open.first_key_value() {
            self.end(RangeEnded { id, at: window.end }, window, ledger);
        }
    }
}
