//! The rows of commands and of the host's calls, while they are still being added to.

use std::time::Duration;

use indexmap::IndexMap;

use super::record::{Chosen, DeviceId, Record, RowId};
use crate::statistics::Distribution;
use crate::{CommandKind, CommandStats, Variant};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct RowKey {
    pub device: DeviceId,
    pub scope: String,
    pub kind: CommandKind,
    pub name: String,
}

#[derive(Clone, Debug)]
pub(super) struct RowParts {
    pub variants: IndexMap<Variant, RowId>,
    /// The figures of the commands that belong to no variant.
    pub plain: RowId,
}

/// [`CommandStats`] of one variant, while commands are still being added.
#[derive(Clone, Debug, Default)]
pub(super) struct Row {
    /// The index, in `Ledger::rows`, of the row that this variant belongs to.
    pub index: usize,
    /// The index of the variant's label in the timeline.
    pub label: u32,
    pub skipped: u64,
    pub failed: u64,
    pub untimed: u64,
    pub count: u64,
    bytes: u64,
    /// The sizes of the commands that have ended, whether or not they were timed.
    pub ended_size: u64,
    /// How long the first launch waited for the driver to compile its kernel.
    pub compiling_ns: u64,
    timed_size: u64,
    running: Distribution,
    waiting: Sum,
    /// The launches that sampling drew. Only they estimate the skipped ones, because a first launch
    /// is always timed and often slow.
    drawn: Sum,
    /// The estimate from before the last hand-over, for a period in which no launch is timed.
    earlier: Sum,
}

#[derive(Clone, Copy, Debug, Default)]
struct Sum {
    count: u64,
    ns: u64,
}

impl Sum {
    fn add(&mut self, ns: u64) {
        *self = Self { count: self.count + 1, ns: self.ns.saturating_add(ns) };
    }
}

impl Row {
    pub fn new(index: usize, label: u32) -> Self {
        Self { index, label, ..Self::default() }
    }

    pub fn enqueue(&mut self, count: u64, bytes: u64) {
        self.count = self.count.saturating_add(count);
        self.bytes = self.bytes.saturating_add(bytes);
    }

    pub fn add(&mut self, record: &Record, running_ns: u64, waiting_ns: Option<u64>) {
        self.running.add(running_ns);
        self.timed_size = self.timed_size.saturating_add(record.size);
        if let Some(ns) = waiting_ns {
            self.waiting.add(ns);
        }
        if record.chosen == Chosen::ByChance {
            self.drawn.add(running_ns);
        }
    }

    /// The same counts, as if no command had had usable timestamps.
    pub fn without_times(&self) -> Self {
        let untimed = self.untimed + self.running.count;
        let Self { skipped, failed, count, bytes, .. } = *self;
        Self { skipped, failed, untimed, count, bytes, ..Self::default() }
    }

    pub fn timed_ns(&self) -> u64 {
        self.running.total
    }

    /// The mean running time of the commands that were timed, if any was.
    pub fn timed_mean_ns(&self) -> Option<u64> {
        self.running.total.checked_div(self.running.count)
    }

    /// The mean running time, or 0 if no command was timed.
    pub fn mean_ns(&self) -> f64 {
        (self.running.total as f64 + self.skipped_ns() as f64)
            / (self.running.count + self.skipped).max(1) as f64
    }

    /// Takes out the figures of the commands that have ended. The others stay, for the next period.
    pub fn hand_over(&mut self) -> Self {
        let count = self.count.saturating_sub(self.settled());
        let bytes = if count > 0 { self.bytes.saturating_sub(self.ended_size) } else { 0 };
        let rest =
            Self { count, bytes, earlier: self.sample(), ..Self::new(self.index, self.label) };
        let ended = std::mem::replace(self, rest);
        Self { count: ended.count - count, bytes: ended.bytes - bytes, ..ended }
    }

    fn settled(&self) -> u64 {
        self.skipped.saturating_add(self.running.count + self.failed + self.untimed)
    }

    /// The launches that best stand for the skipped ones.
    fn sample(&self) -> Sum {
        let all = Sum { count: self.running.count, ns: self.running.total };
        [self.drawn, all].into_iter().find(|sum| sum.count > 0).unwrap_or(self.earlier)
    }

    fn skipped_ns(&self) -> u64 {
        let Sum { count, ns } = self.sample();
        let estimate = (u128::from(ns) * u128::from(self.skipped)).checked_div(count.into());
        estimate.unwrap_or(0).try_into().unwrap_or(u64::MAX)
    }

    pub fn stats(&self, key: &RowKey, device: &str) -> CommandStats {
        CommandStats {
            name: key.name.clone(),
            kind: key.kind,
            scope: key.scope.clone(),
            device: device.to_owned(),
            count: self.count,
            times: self.running.times(),
            skipped: self.skipped,
            skipped_time: Duration::from_nanos(self.skipped_ns()),
            failed: self.failed,
            unfinished: self.count.saturating_sub(self.settled()),
            bytes: self.bytes,
            timed_bytes: if key.kind == CommandKind::Kernel { 0 } else { self.timed_size },
            waited: self.waiting.count,
            wait_time: Duration::from_nanos(self.waiting.ns),
            sites: Vec::new(),
            variants: Vec::new(),
            variant_label: None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct HostRow {
    /// The index of this row's label in the timeline.
    pub label: u32,
    /// The index of the label of the calls that failed, by their status.
    pub failure_labels: IndexMap<String, u32>,
    pub times: Distribution,
    /// Calls that were counted and not timed.
    pub skipped: u64,
}

impl HostRow {
    pub fn skipped_ns(&self) -> u64 {
        (self.times.total.checked_div(self.times.count).unwrap_or(0)).saturating_mul(self.skipped)
    }
}
