//! Noticing habits in the order of a program's calls. What they cost is judged at the end.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::record::{HostCall, RowId, SiteId};
use crate::CommandKind;

/// The largest transfer that counts as small.
const SMALL_BYTES: u64 = 64 << 10;

/// A small transfer that takes longer is waiting for something else.
const LONGEST_OVERHEAD_NS: u64 = 100_000;

/// So is a longer wait for a short launch, such as for a driver that compiles at the first one.
const LONGEST_WAIT_NS: u64 = 2_000_000;

const MAX_TALLIES: usize = 1 << 15;

/// A command that the driver has accepted.
#[derive(Clone, Copy, Debug)]
pub struct Enqueue {
    /// The row or variant that counted it.
    pub row: RowId,
    /// What it does.
    pub kind: CommandKind,
    /// Those that a transfer moves.
    pub bytes: u64,
    /// Where it was enqueued.
    pub site: Option<SiteId>,
    /// Its call, if that was timed.
    pub call: Option<HostCall>,
    /// Tells its queue from others, if that keeps its order. Otherwise a wait may be what does.
    pub in_order_queue: Option<u32>,
    /// Whether that call waited for it.
    pub is_blocking: bool,
    /// Whether it is a large transfer whose host memory is not pinned.
    pub is_pageable: bool,
    /// For a write that was compared, whether the device had those bytes already.
    pub is_repeat: Option<bool>,
}

/// Something that may be worth a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Habit {
    /// One that follows another in the same direction, with no other command between them.
    SmallTransfer(RowId),
    /// As [`Enqueue::is_pageable`].
    PageableTransfer(RowId),
    /// A write of bytes that the device had.
    RepeatedUpload(RowId),
    /// A write that was compared, and changed something.
    NeededUpload(RowId),
    /// A lone launch and a wait, followed by the next launch on the same in-order queue.
    RoundTrip(RowId),
    /// Any launch. Only its site is news.
    Launch(RowId),
    /// A build of the same source with the same options for the same devices, by this function.
    RepeatedBuild(&'static str),
    /// Making an object and releasing it, where an earlier one could have served.
    Churn {
        /// Such as `buffer`.
        kind: &'static str,
        /// The function that released it.
        release: &'static str,
    },
}

/// An object that was made where a released one could have served.
#[derive(Clone, Copy, Debug)]
pub struct Churned {
    /// Such as `buffer`.
    pub kind: &'static str,
    /// Where it was made.
    pub site: Option<SiteId>,
    /// Its size, if it is memory.
    pub bytes: u64,
    /// The time lost in making it.
    pub making_ns: u64,
    /// Whether it is memory that the driver allocates at its first use.
    pub is_lazy: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub count: u64,
    pub bytes: u64,
    /// What it costs outside its own calls, while the host waits for commands.
    pub waits_ns: u64,
    timed_calls: u64,
    timed_calls_ns: u64,
}

impl Tally {
    pub fn of_call(bytes: u64, ns: Option<u64>) -> Self {
        let (timed_calls, timed_calls_ns) = (ns.is_some().into(), ns.unwrap_or(0));
        Self { count: 1, bytes, waits_ns: 0, timed_calls, timed_calls_ns }
    }

    /// The time in all calls, of which some may not have been timed.
    pub fn calls_ns(&self) -> f64 {
        self.timed_calls_ns as f64 * self.count as f64 / self.timed_calls.max(1) as f64
    }
}

/// How often each habit occurred at each site, and the host's time in it.
#[derive(Debug, Default)]
pub struct Tallies(pub(super) IndexMap<(Habit, Option<SiteId>), Tally, FxBuildHasher>);

impl Tallies {
    /// Counts one occurrence.
    pub fn count(&mut self, habit: Habit, site: Option<SiteId>, bytes: u64, ns: u64) {
        self.add((habit, site), Tally::of_call(bytes, Some(ns)));
    }

    /// Adds the tallies of `other` to these, and leaves `other` empty.
    pub fn take_from(&mut self, other: &mut Self) {
        other.0.drain(..).for_each(|(key, tally)| self.add(key, tally));
    }

    pub(super) fn add(&mut self, mut key: (Habit, Option<SiteId>), added: Tally) {
        if self.0.len() >= MAX_TALLIES && !self.0.contains_key(&key) {
            key.1 = None;
        }
        let sum = self.0.entry(key).or_default();
        for (ours, theirs) in [
            (&mut sum.count, added.count),
            (&mut sum.bytes, added.bytes),
            (&mut sum.waits_ns, added.waits_ns),
            (&mut sum.timed_calls, added.timed_calls),
            (&mut sum.timed_calls_ns, added.timed_calls_ns),
        ] {
            *ours = ours.saturating_add(theirs);
        }
    }
}

/// Follows one sequence of enqueues and waits: a thread's, or a queue's.
#[derive(Debug, Default)]
pub struct HabitWatch {
    recent: Recent,
    /// Since the last wait, something but small transfers has been enqueued.
    has_work_ahead: bool,
    /// That of the last launch.
    queue: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
enum Recent {
    #[default]
    Other,
    LoneLaunch(RowId, HostCall),
    RoundTrip((Habit, Option<SiteId>), Tally),
    SmallTransfers {
        kind: CommandKind,
        last: (Habit, Option<SiteId>),
        /// The time of a wait that those so far can still be blamed for.
        overhead_left_ns: u64,
    },
}

impl HabitWatch {
    /// Takes in the next command.
    pub fn enqueued(&mut self, command: &Enqueue, tallies: &mut Tallies) {
        match command.kind {
            CommandKind::Kernel => self.launched(command, tallies),
            CommandKind::Read | CommandKind::Write => self.transferred(command, tallies),
            CommandKind::Sync => {}
            _ => self.interrupt(),
        }
        self.has_work_ahead &= !command.is_blocking;
    }

    /// Takes in a wait for commands.
    pub fn waited(&mut self, site: Option<SiteId>, wait: HostCall, tallies: &mut Tallies) {
        match &mut self.recent {
            Recent::LoneLaunch(row, launch) => {
                let before = HostCall { returned: wait.began, ..*launch }.ns();
                let waits_ns = wait.ns().min(LONGEST_WAIT_NS);
                let tally = Tally { waits_ns, ..Tally::of_call(0, Some(before)) };
                self.recent = Recent::RoundTrip((Habit::RoundTrip(*row), site), tally);
            }
            Recent::SmallTransfers { last, overhead_left_ns, .. } => {
                let waits_ns = wait.ns().min(std::mem::take(overhead_left_ns));
                if waits_ns > 0 && !self.has_work_ahead {
                    tallies.add(*last, Tally { waits_ns, ..Tally::default() });
                }
            }
            Recent::Other | Recent::RoundTrip(..) => {}
        }
        self.has_work_ahead = false;
    }

    /// The host may have read a result without a command, so the last wait was needed.
    pub fn may_have_read(&mut self) {
        if let Recent::RoundTrip(..) = self.recent {
            self.recent = Recent::Other;
        }
    }

    /// Something else came between, such as a command that is not recorded.
    pub fn interrupt(&mut self) {
        (self.recent, self.has_work_ahead) = (Recent::Other, true);
    }

    fn launched(
        &mut self,
        &Enqueue { row, site, call, in_order_queue, .. }: &Enqueue,
        tallies: &mut Tallies,
    ) {
        let earlier_queue = std::mem::replace(&mut self.queue, in_order_queue);
        if let Recent::RoundTrip(key, tally) = self.recent
            && earlier_queue.is_some()
            && earlier_queue == in_order_queue
        {
            tallies.add(key, tally);
        }
        if site.is_some() {
            tallies.add((Habit::Launch(row), site), Tally::of_call(0, None));
        }
        self.recent = match call {
            Some(call) if !self.has_work_ahead => Recent::LoneLaunch(row, call),
            _ => Recent::Other,
        };
        self.has_work_ahead = true;
    }

    fn transferred(&mut self, command: &Enqueue, tallies: &mut Tallies) {
        let Enqueue { row, kind, bytes, site, call, is_blocking, .. } = *command;
        let ns = call.map(HostCall::ns);
        let upload = command.is_repeat.map(|is_repeat| match is_repeat {
            true => Habit::RepeatedUpload(row),
            false => Habit::NeededUpload(row),
        });
        for habit in
            upload.into_iter().chain(command.is_pageable.then_some(Habit::PageableTransfer(row)))
        {
            tallies.add((habit, site), Tally::of_call(bytes, ns));
        }
        if !(1..=SMALL_BYTES).contains(&bytes) {
            return self.interrupt();
        }
        let (last, mut overhead_left_ns) = ((Habit::SmallTransfer(row), site), 0);
        if let Recent::SmallTransfers { kind: earlier, overhead_left_ns: left, .. } = self.recent
            && earlier == kind
        {
            let waits_for_work = is_blocking && self.has_work_ahead;
            overhead_left_ns = left.saturating_add(LONGEST_OVERHEAD_NS);
            let ns = ns.filter(|_| !waits_for_work).map(|ns| ns.min(overhead_left_ns));
            overhead_left_ns = if is_blocking { 0 } else { overhead_left_ns - ns.unwrap_or(0) };
            tallies.add(last, Tally::of_call(bytes, ns));
        }
        self.recent = Recent::SmallTransfers { kind, last, overhead_left_ns };
    }
}
