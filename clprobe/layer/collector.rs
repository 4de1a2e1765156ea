//! Holds each command's event until it has ended, and then writes its record.

use std::collections::BTreeMap;

use crate::backlog::{Backlog, Pending, Search};
use crate::driver::Handle;
use crate::event::HeldEvent;
use crate::segment::{Outcome, Record, Ring};

/// What has come since the last collection.
#[derive(Default)]
pub struct Arrivals {
    pub commands: Vec<Pending>,
    pub calls: Vec<Record>,
    /// Events that the program has seen end. They are only compared, so they may be gone.
    pub awaited: Vec<Handle>,
}

pub struct Collector {
    ring: Ring,
    arrivals: Arrivals,
    /// By queue and thread, because only one thread's commands are sure to arrive in their order.
    backlogs: BTreeMap<(u32, u32), Backlog>,
}

impl Collector {
    pub fn new(ring: Ring) -> Self {
        Self { ring, arrivals: Arrivals::default(), backlogs: BTreeMap::new() }
    }

    pub fn holds(&self, event: Handle) -> bool {
        self.backlogs.values().any(|backlog| backlog.holds(event))
    }

    /// Takes these for the next collection, and leaves empty lists that have room.
    pub fn swap_arrivals(&mut self, arrivals: &mut Arrivals) {
        std::mem::swap(&mut self.arrivals, arrivals);
    }

    fn sort_into_backlogs(&mut self) {
        let key = |pending: &Pending| (pending.record.queue, pending.record.thread);
        let are_alike = |one: &Pending, next: &Pending| {
            key(one) == key(next) && one.is_in_order == next.is_in_order
        };
        for run in self.arrivals.commands.chunk_by(are_alike) {
            self.backlogs.entry(key(&run[0])).or_default().extend(run);
        }
        self.arrivals.commands.clear();
    }

    /// Writes a record for each call, and each command that it finds ended. Returns how many that made,
    /// and those commands' events. It waits for no command.
    pub fn collect(&mut self, is_thorough: bool) -> (usize, Vec<HeldEvent>) {
        self.sort_into_backlogs();
        let (ring, calls, mut ended) = (&mut self.ring, self.arrivals.calls.len(), Vec::new());
        self.arrivals.calls.drain(..).for_each(|call| ring.push(&call, Outcome::Complete([0; 3])));
        let mut take = |pending: &Pending, outcome| {
            ring.push(&pending.record, outcome);
            ended.push(pending.event);
        };
        let search =
            if is_thorough { Search::All } else { Search::Awaited(&self.arrivals.awaited) };
        self.backlogs.retain(|_, backlog| {
            backlog.search(search, &mut take);
            !backlog.is_empty()
        });
        self.arrivals.awaited.clear();
        self.ring.publish();
        (calls + ended.len(), ended)
    }
}
