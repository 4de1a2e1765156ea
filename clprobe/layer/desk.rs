//! What every enqueue touches: the counts, and the commands that wait for a collection.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::backlog::Pending;
use crate::catalogue::{Catalogue, Place};
use crate::collector::Arrivals;
use crate::event::HeldEvent;
use crate::segment::Record;
use crate::shared::{Counts, Segment};
use crate::system::{self, HostNs};
use crate::variants::Key;

/// A thread that never waits collects after this many commands. One that does wait collects then,
/// because NVIDIA gives timestamps eight times as fast while a queue is idle.
const BATCH: usize = 2048;

/// Each reading of the host's clock narrows the offset to the device's. It is read around this many
/// commands after a collection, and from then on around one in this many.
const CLOCK_STRIDE: usize = 32;

/// The watcher leaves a program that is enqueuing alone for this long.
const MAX_DELAY_NS: HostNs = 100_000_000;

/// The watcher ends after this many looks at nothing. A process lives as long as any of its threads.
const MAX_IDLE_LOOKS: u32 = 20;

pub struct Desk {
    pub catalogue: Catalogue,
    pub arrivals: Arrivals,
    /// Commands and calls whose records the tool cannot see yet.
    pub unsettled: usize,
    segment: &'static Segment,
    lottery: Lottery,
    batch: usize,
    collected_at: HostNs,
    /// Since the watcher's last look.
    has_enqueued: bool,
    /// It is 0 while there is no watcher.
    idle_looks_left: u32,
}

/// A command that has been counted, and is about to go to the driver.
pub struct Ticket {
    pub is_timed: bool,
    pub reads_clock: bool,
    place: Place,
    row: u32,
    variant: Option<u16>,
    is_by_chance: bool,
}

/// What the watcher does at a tick.
pub enum Duty {
    Collect,
    Rest,
    End,
}

impl Desk {
    pub fn new(segment: &'static Segment, catalogue: Catalogue, one_launch_in: u64) -> Self {
        let (state, threshold) =
            (system::now().cast_unsigned() | 1, u64::MAX / one_launch_in.max(1));
        Self {
            catalogue,
            arrivals: Arrivals::default(),
            unsettled: 0,
            segment,
            lottery: Lottery { state, threshold },
            batch: BATCH,
            collected_at: 0,
            has_enqueued: false,
            idle_looks_left: 0,
        }
    }

    #[inline]
    fn counts(&self, row: u32, variant: Option<u16>) -> &'static Counts {
        match variant {
            Some(variant) => &self.segment.variants[variant as usize].counts,
            None => &self.segment.rows[row as usize].counts,
        }
    }

    #[inline(always)]
    pub fn count(&mut self, place: Place, launch: Option<Key>) -> Option<Ticket> {
        let row = place.row?;
        let key = launch.zip(place.program).map(|(key, program)| Key { program, ..key });
        let variant = key.and_then(|key| self.catalogue.variants.find(row, &key));
        let counts = self.counts(row, variant);
        // A variant's first launch is always timed, or a kernel that runs once would have no time.
        let is_by_chance =
            place.is_kernel && self.lottery.is_on() && counts.count.load(Relaxed) > 0;
        let is_timed = !is_by_chance || self.lottery.draw();
        add(&counts.count, 1);
        add(&counts.skipped, i64::from(!is_timed));
        self.has_enqueued = true;
        let arrived = self.arrivals.commands.len();
        let reads_clock =
            is_timed && (arrived < CLOCK_STRIDE || arrived.is_multiple_of(CLOCK_STRIDE));
        Some(Ticket { is_timed, reads_clock, place, row, variant, is_by_chance })
    }

    pub fn take_back(&mut self, ticket: Ticket) {
        let counts = self.counts(ticket.row, ticket.variant);
        add(&counts.count, -1);
        add(&counts.skipped, -i64::from(!ticket.is_timed));
    }

    /// Says whether it is time to collect.
    #[inline(always)]
    pub fn add_command(
        &mut self,
        ticket: Ticket,
        event: HeldEvent,
        size: u64,
        host: [HostNs; 2],
    ) -> bool {
        let Ticket { place, row, mut variant, is_by_chance, .. } = ticket;
        if !place.is_kernel {
            // Its size could not be known when it was counted.
            variant =
                Key::of_transfer(size).and_then(|key| self.catalogue.variants.find(row, &key));
            add(&self.counts(row, variant).count, 1);
            add(&self.counts(row, None).count, -1);
            add(&self.counts(row, variant).bytes, size.cast_signed());
        }
        let record = Record {
            row,
            variant,
            queue: place.queue,
            thread: system::thread_id(),
            is_by_chance,
            size,
            host,
        };
        self.arrivals.commands.push(Pending { event, is_in_order: place.is_in_order, record });
        self.unsettled += 1;
        self.arrivals.commands.len() >= self.batch
    }

    pub fn add_call(&mut self, function: &'static str, host: [HostNs; 2]) {
        if let Some(row) = self.catalogue.find_function(function) {
            self.arrivals.calls.push(Record {
                row,
                thread: system::thread_id(),
                host,
                ..Record::default()
            });
            self.unsettled += 1;
        }
    }

    pub fn note_collection(&mut self, settled: usize) {
        self.unsettled -= settled;
        // Looking again only after as many more keeps the cost of a launch constant.
        (self.batch, self.collected_at) = (BATCH.max(self.unsettled), system::now());
    }

    /// Keeps the watcher from ending. Says whether one has to be started.
    #[inline]
    pub fn needs_new_watcher(&mut self) -> bool {
        std::mem::replace(&mut self.idle_looks_left, MAX_IDLE_LOOKS) == 0
    }

    pub fn watchers_duty(&mut self, is_asked: bool) -> Duty {
        let is_busy = std::mem::take(&mut self.has_enqueued);
        if self.unsettled == 0 {
            self.idle_looks_left = self.idle_looks_left.saturating_sub(u32::from(!is_asked));
            return if self.idle_looks_left == 0 { Duty::End } else { Duty::Rest };
        }
        let is_overdue = system::now() - self.collected_at > MAX_DELAY_NS;
        if is_asked || !is_busy || is_overdue { Duty::Collect } else { Duty::Rest }
    }
}

/// Whoever has the desk is the only writer, which spares an atomic addition.
#[inline]
fn add(counter: &AtomicU64, amount: i64) {
    counter.store(counter.load(Relaxed).wrapping_add_signed(amount), Relaxed);
}

/// Draws each launch on its own, because every Nth would lock onto a loop's period.
struct Lottery {
    state: u64,
    threshold: u64,
}

impl Lottery {
    #[inline]
    fn is_on(&self) -> bool {
        self.threshold < u64::MAX
    }

    /// One step of xorshift.
    fn draw(&mut self) -> bool {
        self.state ^= self.state << 13;
        self.state ^= self.state >> 7;
        self.state ^= self.state << 17;
        self.state <= self.threshold
    }
}
