//! Notices habits in the order of a program's enqueues and waits.

use super::habits::{Enqueue, Habit, HabitAt, LONGEST_WAIT_NS, Tallies, Tally};
use super::readback::ReadbackWatch;
use super::record::{HostCall, RowId, SiteId};
use crate::CommandKind;

/// The largest transfer that counts as small.
const SMALL_BYTES: u64 = 64 << 10;

/// A small transfer that takes longer than this is waiting for something else.
const LONGEST_OVERHEAD_NS: u64 = 100_000;

/// Looks for habits in one sequence of enqueues and waits, such as a thread's or a queue's.
#[derive(Clone, Debug, Default)]
pub struct HabitWatch {
    recent: Recent,
    /// Whether anything but small transfers has been enqueued since the last wait.
    has_work_ahead: bool,
    /// The in-order queue of the last launch.
    queue: Option<u32>,
    readback: ReadbackWatch,
}

#[derive(Clone, Copy, Debug, Default)]
enum Recent {
    #[default]
    Other,
    LoneLaunch(RowId, HostCall),
    AwaitedLaunch(HabitAt, Tally),
    SmallTransfers {
        kind: CommandKind,
        last: HabitAt,
        /// How much of a later wait can still be blamed on the small transfers so far.
        overhead_left_ns: u64,
    },
}

impl HabitWatch {
    /// Notes the next command that was enqueued.
    #[inline]
    pub fn enqueued(&mut self, command: &Enqueue, tallies: &mut Tallies) {
        if command.site.is_some() {
            tallies.add((Habit::Enqueued(command.row), command.site), Tally::of_call(0, None));
        }
        self.readback.enqueued(command, tallies);
        match command.kind {
            CommandKind::Kernel => self.launched(command, tallies),
            CommandKind::Read | CommandKind::Write => self.transferred(command, tallies),
            CommandKind::Sync => {}
            _ => self.end_pattern(),
        }
        self.has_work_ahead &= !command.is_blocking;
    }

    /// Notes a call that waited for the commands so far, such as `clFinish`.
    pub fn waited(&mut self, site: Option<SiteId>, wait: HostCall, tallies: &mut Tallies) {
        self.waited_for_some(site, wait, tallies);
        self.readback.has_result();
    }

    /// Notes a wait that may have ended before the latest read did. A program that waits for an earlier
    /// step's read keeps the device busy meanwhile.
    pub fn waited_for_some(&mut self, site: Option<SiteId>, wait: HostCall, tallies: &mut Tallies) {
        self.readback.waited(wait);
        match &mut self.recent {
            Recent::LoneLaunch(row, launch) => {
                let before = HostCall { returned: wait.began, ..*launch }.ns();
                let waits_ns = wait.ns().min(LONGEST_WAIT_NS);
                let tally = Tally { waits_ns, ..Tally::of_call(0, Some(before)) };
                self.recent = Recent::AwaitedLaunch((Habit::AwaitedLaunch(*row), site), tally);
            }
            Recent::SmallTransfers { last, overhead_left_ns, .. } => {
                let waits_ns = wait.ns().min(std::mem::take(overhead_left_ns));
                if waits_ns > 0 && !self.has_work_ahead {
                    tallies.add(*last, Tally { waits_ns, ..Tally::default() });
                }
            }
            Recent::Other | Recent::AwaitedLaunch(..) => {}
        }
        self.has_work_ahead = false;
    }

    /// Notes that the host may have read a result without a command, so its last wait was needed.
    pub fn may_have_read(&mut self) {
        if let Recent::AwaitedLaunch(..) = self.recent {
            self.recent = Recent::Other;
        }
    }

    /// Ends the current pattern, because something else came between, such as a command that is not
    /// recorded.
    pub fn interrupt(&mut self) {
        self.readback.interrupt();
        self.end_pattern();
    }

    fn end_pattern(&mut self) {
        (self.recent, self.has_work_ahead) = (Recent::Other, true);
    }

    fn launched(
        &mut self,
        &Enqueue { row, call, in_order_queue, .. }: &Enqueue,
        tallies: &mut Tallies,
    ) {
        let earlier_queue = std::mem::replace(&mut self.queue, in_order_queue);
        if let Recent::AwaitedLaunch(key, tally) = self.recent
            && earlier_queue.is_some()
            && earlier_queue == in_order_queue
        {
            tallies.add(key, tally);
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
            return self.end_pattern();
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
