//! Notices a loop whose every step launches a kernel, and blocks on a small read before it goes on.

use super::habits::{Enqueue, Habit, LONGEST_WAIT_NS, Launches, Tallies, Tally};
use super::record::{HostCall, HostNs, SiteId};
use crate::CommandKind;

/// A read of this much is a flag, a sum or a few partial sums. A larger one is the program's output.
const SMALL_BYTES: u64 = 4 << 10;

/// A step with more reads has the habit of small transfers instead.
const MAX_READS: u8 = 4;

#[derive(Clone, Debug)]
pub(super) struct ReadbackWatch {
    /// `None` from a command that does not fit the pattern until the next wait.
    step: Option<Step>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Step {
    launches: Launches,
    /// The in-order queue of the last launch.
    queue: Option<u32>,
    /// When the first launch was enqueued, if that call was timed.
    began: Option<HostNs>,
    /// When the last read or wait returned.
    until: HostNs,
    /// The time in reads and waits.
    blocked_ns: u64,
    reads: u8,
    bytes: u64,
    /// The site of the first read.
    site: Option<SiteId>,
    /// Whether the host has waited for the last read.
    has_result: bool,
}

impl Default for ReadbackWatch {
    fn default() -> Self {
        Self { step: Some(Step::default()) }
    }
}

impl ReadbackWatch {
    #[inline]
    pub fn enqueued(&mut self, command: &Enqueue, tallies: &mut Tallies) {
        if let Some(step) = &mut self.step
            && step.add(command, tallies).is_none()
        {
            self.interrupt();
        }
        if command.is_blocking {
            self.step.get_or_insert_default();
            self.has_result();
        }
    }

    pub fn waited(&mut self, wait: HostCall) {
        self.step.get_or_insert_default().block(wait);
    }

    /// Notes that the last wait was for every read so far.
    pub fn has_result(&mut self) {
        self.step.iter_mut().for_each(|step| step.has_result = step.reads > 0);
    }

    pub fn interrupt(&mut self) {
        self.step = None;
    }
}

impl Step {
    /// Gives `None` if the command does not fit the pattern.
    #[inline]
    fn add(&mut self, command: &Enqueue, tallies: &mut Tallies) -> Option<()> {
        let is_small = command.bytes <= SMALL_BYTES;
        match command.kind {
            CommandKind::Kernel => self.launch(command, tallies),
            CommandKind::Read if is_small => self.read(command),
            // A loop often resets its flag or its sum, or sends the next step's parameters.
            CommandKind::Write | CommandKind::Fill | CommandKind::Copy if is_small => Some(()),
            CommandKind::Sync => Some(()),
            _ => None,
        }
    }

    fn launch(&mut self, command: &Enqueue, tallies: &mut Tallies) -> Option<()> {
        if self.reads > 0 {
            self.has_result.then_some(())?;
            std::mem::take(self).count(tallies);
        }
        if !self.has_launched() {
            self.began = command.call.map(|call| call.began);
        }
        (self.launches, self.queue) = (self.launches.with(command.row)?, command.in_order_queue);
        Some(())
    }

    fn read(&mut self, command: &Enqueue) -> Option<()> {
        if !self.has_launched() {
            return Some(());
        }
        // A read on another queue does not wait for the launch, and so leaves the device busy.
        (self.reads < MAX_READS && command.in_order_queue == self.queue).then_some(())?;
        (self.reads, self.bytes) = (self.reads + 1, self.bytes + command.bytes);
        (self.site, self.has_result) = (self.site.or(command.site), false);
        command.call.into_iter().for_each(|call| self.block(call));
        Some(())
    }

    fn block(&mut self, call: HostCall) {
        if self.has_launched() && !self.has_result {
            (self.blocked_ns, self.until) =
                (self.blocked_ns.saturating_add(call.ns()), call.returned);
        }
    }

    fn has_launched(&self) -> bool {
        self.launches != Launches::default()
    }

    fn count(self, tallies: &mut Tallies) {
        let Self { launches, began, until, blocked_ns, bytes, site, .. } = self;
        let whole = began.map(|began| HostCall { began, returned: until }.ns());
        let mut tally = Tally::of_call(bytes, whole.map(|ns| ns.saturating_sub(blocked_ns)));
        tally.waits_ns = blocked_ns.min(LONGEST_WAIT_NS);
        tallies.add((Habit::Readback(launches), site), tally);
    }
}
