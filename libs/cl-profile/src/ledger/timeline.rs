//! The cap on a ledger's spans, and the [`Timeline`] that they become.

use std::mem;

use rustc_hash::FxHashMap;

use super::record::QueueId;
use super::spans::Drawn;
use super::state::{Ledger, Queue, push};
use crate::Timeline;
use crate::statistics::{Entry, Gap, Track};

impl Ledger {
    /// Changes the cap on the timeline's spans, so that several ledgers can share one cap. A timeline
    /// that is over the new cap does not shrink. It stays at its length, and goes on taking the latest
    /// spans in the place of earlier ones.
    pub fn limit_timeline(&mut self, most_spans: usize) {
        self.settings.timeline = most_spans;
    }

    /// How many spans the timeline holds.
    pub fn timeline_len(&self) -> usize {
        self.spans.len()
    }

    pub(super) fn take_timeline(&mut self) -> Timeline {
        let (spans, epoch_unix_ns) = (mem::take(&mut self.spans), self.epoch_unix_ns);
        let gaps = Vec::from_iter(spans.gap.map(|time| Gap {
            process: self.process_name.clone(),
            from_unix_ns: epoch_unix_ns.saturating_add(time.began),
            until_unix_ns: Some(epoch_unix_ns.saturating_add(time.returned)),
        }));
        let (left_out, mut tracks, mut indices) =
            (spans.left_out, Vec::new(), FxHashMap::default());
        let entry = |Drawn { queue, label, start_ns, duration_ns, size, thread }| {
            let owner = queue.map_or(Owner::Thread(thread), Owner::Queue);
            let track =
                *indices.entry(owner).or_insert_with(|| push(&mut tracks, self.track(owner)));
            Entry { track, label, start_ns, duration_ns, size, thread }
        };
        let entries = spans.into_vec().into_iter().map(entry).collect();
        let labels = mem::take(&mut self.labels);
        Timeline { epoch_unix_ns, left_out, gaps, tracks, labels, entries }
    }

    fn track(&self, owner: Owner) -> Track {
        let (device, name) = match owner {
            Owner::Thread(thread) => (None, format!("thread {thread}")),
            Owner::Queue(queue) => {
                let Queue { device, number, .. } = self.queues[queue.0 as usize];
                (Some(self.devices[device.0 as usize].label.clone()), format!("queue {number}"))
            }
        };
        Track { process: self.process_name.clone(), device, name }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Thread(u32),
    Queue(QueueId),
}
