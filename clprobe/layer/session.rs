//! The tracing of one process.
//!
//! Two rules keep it from deadlocking the program. The driver is never called under the desk's lock.
//! Under the collector's lock it is only asked about events, which runs none of the program's code.

use std::cell::Cell;
use std::io::Write;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::sync::{Mutex, MutexGuard, Once, OnceLock};

use crate::catalogue::{Catalogue, Description, Place, Subject};
use crate::collector::{Collector, HeldEvent, Pending};
use crate::driver::{Handle, Table};
use crate::home::Plan;
use crate::segment::{self, Outcome, Record};
use crate::shared::Segment;
use crate::system::{self, HostNs, lock};
use crate::watcher::Watcher;

/// A thread that never waits collects after this many commands. One that does wait collects then,
/// because NVIDIA gives timestamps eight times as fast while a queue is idle.
const BATCH: usize = 2048;

/// The watcher leaves a program that is enqueuing alone for this long.
const MAX_DELAY_NS: HostNs = 100_000_000;

/// Each reading of the host's clock narrows the offset to the device's. It is read around this many
/// commands after a collection, and from then on around one in this many.
const CLOCK_STRIDE: usize = 32;

pub struct Session {
    segment: &'static Segment,
    desk: Mutex<Desk>,
    /// With a spare list to swap for the desk's arrivals.
    collector: Mutex<(Collector, Vec<Pending>)>,
    watcher: Watcher,
    first_command: Once,
}

/// What every enqueue touches.
struct Desk {
    catalogue: Catalogue,
    arrivals: Vec<Pending>,
    /// How many arrivals make the enqueuing thread collect.
    batch: usize,
    /// Since the watcher's last look.
    has_enqueued: bool,
    collected_at: HostNs,
    lottery: Lottery,
}

/// Draws each launch on its own, because every Nth would lock onto a loop's period.
struct Lottery {
    state: u64,
    threshold: u64,
}

/// A command that has been counted, and is about to go to the driver.
pub struct Ticket {
    pub is_timed: bool,
    pub reads_clock: bool,
    place: Place,
    row: u32,
    is_by_chance: bool,
}

type Slot = OnceLock<Option<&'static Session>>;

static FIRST: Slot = Slot::new();
/// A forked child starts afresh. The parent's locks may be held, and its events are not the child's.
static CURRENT: AtomicPtr<Slot> = AtomicPtr::new((&raw const FIRST).cast_mut());

thread_local! {
    /// Set while the driver is below us on the stack in a way that may hold its locks, or ours.
    static MUST_NOT_COLLECT: Cell<bool> = const { Cell::new(false) };
}

#[inline]
fn slot() -> &'static Slot {
    // SAFETY: it only ever points to slots that live for good.
    unsafe { &*CURRENT.load(Acquire) }
}

/// Starts on first use. There is none once the tool has ended.
#[inline]
pub fn current() -> Option<&'static Session> {
    slot()
        .get_or_init(Session::start)
        .filter(|session| session.segment.is_closed.load(Relaxed) == 0)
}

#[inline]
pub fn if_started() -> Option<&'static Session> {
    *slot().get()?
}

pub extern "C" fn stop_watching() {
    if_started().inspect(|session| session.watcher.stop());
}

extern "C" fn start_afresh() {
    CURRENT.store(Box::into_raw(Box::default()), Release);
}

/// Runs `work`, unless this thread is inside [`without_collecting`] already.
fn exclusively<T>(work: impl FnOnce() -> T) -> Option<T> {
    (!MUST_NOT_COLLECT.get()).then(|| without_collecting(work))
}

/// For a program's callback. Some drivers run it under an event's lock.
pub fn without_collecting<T>(work: impl FnOnce() -> T) -> T {
    let before = MUST_NOT_COLLECT.replace(true);
    let result = work();
    MUST_NOT_COLLECT.set(before);
    result
}

impl Session {
    #[cold]
    fn start() -> Option<&'static Self> {
        let Plan { one_launch_in, kinds, .. } = Plan::read()?;
        let report = |error: &_| {
            let pid = std::process::id();
            let _ = writeln!(std::io::stderr(), "clprobe: cannot trace process {pid}: {error}");
        };
        let (names, ring) = segment::create().inspect_err(report).ok()?;
        let threshold = u64::MAX / one_launch_in.max(1);
        let session: &Self = Box::leak(Box::new(Self {
            segment: names.segment,
            desk: Mutex::new(Desk {
                catalogue: Catalogue::new(names, kinds),
                arrivals: Vec::new(),
                batch: BATCH,
                has_enqueued: false,
                collected_at: 0,
                lottery: Lottery { state: system::now().cast_unsigned() | 1, threshold },
            }),
            collector: Mutex::new((Collector::new(ring), Vec::new())),
            watcher: Watcher::default(),
            first_command: Once::new(),
        }));
        static FORK_HANDLER: Once = Once::new();
        FORK_HANDLER.call_once(|| system::in_forked_children(start_afresh));
        Some(session)
    }

    /// Counts a command before the driver has it, because a kernel can crash the process at once.
    ///
    /// # Safety
    /// The handles are those of a call to `driver`.
    #[inline]
    pub unsafe fn admit(&self, driver: &Table, queue: Handle, subject: Subject) -> Option<Ticket> {
        let mut desk = lock(&self.desk);
        let place = match desk.catalogue.find(queue, subject) {
            Some(place) => place,
            None => {
                drop(desk);
                // SAFETY: the caller vouches for the handles.
                let description = unsafe { Description::ask(driver, queue, subject) }?;
                desk = lock(&self.desk);
                desk.catalogue.add(queue, subject, description)
            }
        };
        let row = place.row?;
        let counts = &self.segment.rows[row as usize];
        // A row's first launch is always timed, or a kernel that runs once would have no time.
        let is_by_chance =
            place.is_kernel && desk.lottery.is_on() && counts.count.load(Relaxed) > 0;
        let is_timed = !is_by_chance || desk.lottery.draw();
        desk.add(&counts.count, 1);
        desk.add(&counts.skipped, u64::from(!is_timed));
        desk.has_enqueued = true;
        let arrived = desk.arrivals.len();
        let reads_clock =
            is_timed && (arrived < CLOCK_STRIDE || arrived.is_multiple_of(CLOCK_STRIDE));
        Some(Ticket { is_timed, reads_clock, place, row, is_by_chance })
    }

    /// Takes back the count of a command that the driver refused.
    #[cold]
    pub fn withdraw(&self, ticket: Ticket) {
        let (mut desk, counts) = (lock(&self.desk), &self.segment.rows[ticket.row as usize]);
        desk.add(&counts.count, 1u64.wrapping_neg());
        desk.add(&counts.skipped, u64::from(!ticket.is_timed).wrapping_neg());
    }

    /// Takes over a reference to the event of a command that the driver accepted.
    #[inline]
    pub fn follow(&'static self, ticket: Ticket, event: HeldEvent, size: u64, host: [HostNs; 2]) {
        self.first_command.call_once(|| {
            // Exit handlers run last to first, and by now the driver has registered its own.
            system::atexit(stop_watching);
            self.watcher.start(|is_asked| self.look(is_asked));
        });
        let Ticket { place, row, is_by_chance, .. } = ticket;
        let thread = system::thread_id();
        let record = Record { row, queue: place.queue, thread, is_by_chance, size, host };
        let mut desk = lock(&self.desk);
        if !place.is_kernel {
            desk.add(&self.segment.rows[row as usize].bytes, size);
        }
        desk.arrivals.push(Pending { event, is_in_order: place.is_in_order, record });
        if desk.arrivals.len() >= desk.batch {
            drop(desk);
            self.collect();
        }
    }

    /// Records the time in a function that blocks. What it waited for is recorded before it returns,
    /// since the program may die next.
    pub fn returned_from(&self, function: &'static str, host: [HostNs; 2]) {
        let row = lock(&self.desk).catalogue.find_function(function);
        let thread = system::thread_id();
        self.collect_after(row.map(|row| Record { row, thread, host, ..Record::default() }));
    }

    /// Records every command that has ended, on any queue: a wait also covers those it depended on.
    pub fn collect(&self) {
        self.collect_after(None);
    }

    /// As [`collect`](Self::collect), from a place where the driver must not be called.
    pub fn collect_on_the_watcher(&self) {
        if !MUST_NOT_COLLECT.get() && self.first_command.is_completed() {
            self.watcher.ask();
        }
    }

    #[inline(never)]
    fn collect_after(&self, call: Option<Record>) {
        let ended = exclusively(|| {
            let (collector, _) = &mut *self.collector_with_arrivals();
            call.inspect(|call| collector.ring.push(call, Outcome::Complete([0; 3])));
            let ended = collector.collect();
            let mut desk = lock(&self.desk);
            // Looking again only after as many more keeps the cost of a launch constant.
            desk.batch = BATCH.max(collector.len());
            desk.collected_at = call.map_or_else(system::now, |call| call.host[1]);
            ended
        });
        // A release can run the program's destructor callbacks, so no lock is held.
        for HeldEvent { handle, driver } in ended.unwrap_or_default() {
            // SAFETY: the reference is ours, and is not used again.
            unsafe { driver.release_event(handle) };
        }
    }

    fn collector_with_arrivals(&self) -> MutexGuard<'_, (Collector, Vec<Pending>)> {
        let mut guard = lock(&self.collector);
        let (collector, spare) = &mut *guard;
        std::mem::swap(&mut lock(&self.desk).arrivals, spare);
        collector.add(spare);
        spare.clear();
        guard
    }

    fn look(&self, is_asked: bool) {
        let mut desk = lock(&self.desk);
        let is_busy = std::mem::take(&mut desk.has_enqueued);
        let is_overdue = system::now() - desk.collected_at > MAX_DELAY_NS;
        drop(desk);
        if is_asked || !is_busy || is_overdue {
            self.collect();
        }
    }

    /// Whether one of the event's references is ours.
    pub fn holds(&self, event: Handle) -> bool {
        exclusively(|| self.collector_with_arrivals().0.holds(event)).unwrap_or(false)
    }

    pub fn forget_kernel(&self, kernel: Handle) {
        lock(&self.desk).catalogue.forget_kernel(kernel);
    }

    pub fn forget_queue(&self, queue: Handle) {
        lock(&self.desk).catalogue.forget_queue(queue);
    }
}

impl Desk {
    /// Having the desk makes this the only writer, which spares an atomic addition.
    #[inline]
    fn add(&mut self, counter: &AtomicU64, amount: u64) {
        counter.store(counter.load(Relaxed).wrapping_add(amount), Relaxed);
    }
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
