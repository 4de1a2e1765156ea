//! Holds each command's event until it has ended, and then writes its record.

use std::collections::{BTreeMap, VecDeque};

use crate::driver::{self, Handle, SUCCESS, Table};
use crate::segment::{Outcome, Record, Ring};

/// A reference of our own to an event.
#[derive(Clone, Copy)]
pub struct HeldEvent {
    pub handle: Handle,
    /// The event of a marker of ours, at whose end the command started.
    pub marker: Option<Handle>,
    pub driver: &'static Table,
}

#[derive(Clone, Copy)]
pub struct Pending {
    pub event: HeldEvent,
    pub is_in_order: bool,
    pub record: Record,
}

/// What has come since the last collection.
#[derive(Default)]
pub struct Arrivals {
    pub commands: Vec<Pending>,
    pub calls: Vec<Record>,
}

pub struct Collector {
    ring: Ring,
    arrivals: Arrivals,
    /// By queue and thread, because only one thread's commands are sure to arrive in their order.
    lanes: BTreeMap<(u32, u32), VecDeque<Pending>>,
}

impl Collector {
    pub fn new(ring: Ring) -> Self {
        Self { ring, arrivals: Arrivals::default(), lanes: BTreeMap::new() }
    }

    pub fn holds(&self, event: Handle) -> bool {
        self.lanes.values().flatten().any(|pending| pending.event.handle == event)
    }

    /// Takes these for the next collection, and leaves empty lists that have room.
    pub fn swap_arrivals(&mut self, arrivals: &mut Arrivals) {
        std::mem::swap(&mut self.arrivals, arrivals);
    }

    fn sort_into_lanes(&mut self) {
        let lane_of = |pending: &Pending| (pending.record.queue, pending.record.thread);
        for run in self.arrivals.commands.chunk_by(|one, next| lane_of(one) == lane_of(next)) {
            self.lanes.entry(lane_of(&run[0])).or_default().extend(run);
        }
        self.arrivals.commands.clear();
    }

    /// Writes a record for each call, and each command that has ended. Returns how many that made, and
    /// those commands' events. It waits for no command.
    pub fn collect(&mut self) -> (usize, Vec<HeldEvent>) {
        self.sort_into_lanes();
        let (ring, calls, mut ended) = (&mut self.ring, self.arrivals.calls.len(), Vec::new());
        self.arrivals.calls.drain(..).for_each(|call| ring.push(&call, Outcome::Complete([0; 3])));
        let mut take_if_ended = |pending: &Pending| {
            let Some(outcome) = pending.event.outcome() else { return false };
            ring.push(&pending.record, outcome);
            ended.push(pending.event);
            true
        };
        self.lanes.retain(|_, lane| {
            while lane.front().is_some_and(&mut take_if_ended) {
                lane.pop_front();
            }
            if lane.back().is_some_and(|last| !last.is_in_order) {
                lane.retain(|pending| !take_if_ended(pending));
            }
            !lane.is_empty()
        });
        self.ring.publish();
        (calls + ended.len(), ended)
    }
}

impl HeldEvent {
    /// # Safety
    /// No copy of this is used again.
    #[inline]
    pub unsafe fn release(self) {
        for handle in [self.handle].into_iter().chain(self.marker) {
            // SAFETY: the reference is ours.
            unsafe { self.driver.release_event(handle) };
        }
    }

    #[inline]
    fn outcome(self) -> Option<Outcome> {
        // SAFETY: our reference keeps the event alive.
        match unsafe { self.driver.number(self.handle, driver::EVENT_STATUS) } {
            Some(1..) => None,
            Some(..0) => Some(Outcome::Failed),
            Some(0) => {
                Some(self.stamps().or_else(|| self.late_stamps()).unwrap_or(Outcome::Refused))
            }
            None => Some(Outcome::Refused),
        }
    }

    #[inline]
    fn stamps(self) -> Option<Outcome> {
        // SAFETY: our references keep the events alive.
        let read = |event, query| unsafe { self.driver.number(event, query) };
        let queued = read(self.marker.unwrap_or(self.handle), driver::QUEUED).unwrap_or(0);
        let (mut start, end) = (read(self.handle, driver::START)?, read(self.handle, driver::END)?);
        if let Some(marker) = self.marker {
            // Out of order, a marker may wait for more than the command did, which then began at once.
            start = read(marker, driver::END).filter(|ended| *ended <= start).unwrap_or(queued);
        }
        Some(Outcome::Complete([queued, start, end]))
    }

    /// Clover has no timestamps until the event has been waited on.
    #[cold]
    fn late_stamps(self) -> Option<Outcome> {
        // SAFETY: our reference keeps the event alive. It is complete, so this returns at once.
        (unsafe { self.driver.wait_for_event(self.handle) } == SUCCESS).then(|| self.stamps())?
    }
}
