//! The spans of a timeline while they are collected. A full timeline keeps its first half, and a ring
//! of the latest spans, because a run's end is where it hangs or has slowed down.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::record::{HostCall, HostNs, QueueId};

/// A span that has no track yet. Tracks are made at the end, so that threads whose spans have all
/// been left out take no memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Drawn {
    /// `None` for a span of the host.
    pub queue: Option<QueueId>,
    pub label: u32,
    pub start_ns: HostNs,
    pub duration_ns: u64,
    pub size: u64,
    pub thread: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Spans {
    /// The spans that stay for good. It is empty until the timeline is full.
    first: Vec<Drawn>,
    latest: VecDeque<Drawn>,
    /// Spans that something refers to, and that are therefore moved to `first` instead of left out.
    examples: FxHashSet<Drawn>,
    pub left_out: u64,
    /// The time that encloses the spans that were left out.
    pub gap: Option<HostCall>,
}

impl Spans {
    pub fn len(&self) -> usize {
        self.first.len() + self.latest.len()
    }

    /// Adds a span. If that makes more than `cap`, one span is left out.
    #[inline]
    pub fn add(&mut self, span: Drawn, cap: usize) {
        if self.len() < cap {
            return self.latest.push_back(span);
        }
        let room = self.len();
        if self.gap.is_none() {
            self.first.extend(self.latest.drain(..room.div_ceil(2)));
            self.latest.shrink_to(room / 2 + 1);
        }
        self.latest.push_back(span);
        while let Some(oldest) = self.latest.pop_front() {
            // A quarter of the room is always left for the latest spans.
            let is_example = !self.examples.is_empty() && self.examples.remove(&oldest);
            if !is_example || self.first.len() >= room / 4 * 3 {
                return self.leave_out(oldest);
            }
            self.first.push(oldest);
        }
    }

    /// Adds a span that later ones should not push out. Says whether the timeline has it now.
    pub fn add_example(&mut self, span: Drawn, cap: usize) -> bool {
        self.add(span, cap);
        let is_held = self.latest.back() == Some(&span);
        self.examples.extend(is_held.then_some(span));
        is_held
    }

    fn leave_out(&mut self, Drawn { start_ns, duration_ns, .. }: Drawn) {
        let end = start_ns.saturating_add_unsigned(duration_ns);
        let gap = self.gap.get_or_insert(HostCall { began: start_ns, returned: end });
        (gap.began, gap.returned) = (gap.began.min(start_ns), gap.returned.max(end));
        self.left_out += 1;
    }

    /// Takes out spans whose times have turned out to be wrong. They do not count as left out.
    pub fn withdraw(&mut self, wrong: impl IntoIterator<Item = Drawn>) {
        let wrong = FxHashSet::from_iter(wrong);
        self.first.retain(|span| !wrong.contains(span));
        self.latest.retain(|span| !wrong.contains(span));
    }

    /// The spans in the order in which they were added.
    pub fn into_vec(mut self) -> Vec<Drawn> {
        if self.first.is_empty() {
            return self.latest.into();
        }
        self.first.extend(self.latest);
        self.first
    }
}
