//! The tracing of one process.
//!
//! Two rules keep it from deadlocking the program. The driver is never called under the desk's lock.
//! And while the driver has a callback of the program's, only the watcher collects: asking about an
//! event can wait for a callback, and releasing one can run it, while the program holds its own locks.

use std::cell::Cell;
use std::io::{self, Write};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Mutex, MutexGuard, OnceLock};

use crate::catalogue::{Catalogue, Description, Subject};
use crate::collector::Collector;
use crate::desk::{Desk, Duty, Ticket};
use crate::driver::{Handle, Table};
use crate::event::HeldEvent;
use crate::home::{self, Plan};
use crate::segment;
use crate::shared::{Segment, note};
use crate::system::{self, HostNs, lock};
use crate::variants::Key;
use crate::watcher::Watcher;

pub struct Session {
    segment: &'static Segment,
    desk: Mutex<Desk>,
    /// Locked before the desk.
    collector: Mutex<Collector>,
    watcher: Watcher,
}

/// The program's callbacks that are yet to be called, or are running.
pub static CALLBACKS: AtomicUsize = AtomicUsize::new(0);

type Slot = OnceLock<Option<&'static Session>>;

static FIRST: Slot = Slot::new();
/// A forked child starts afresh. The parent's locks may be held, and its events are not the child's.
static CURRENT: AtomicPtr<Slot> = AtomicPtr::new((&raw const FIRST).cast_mut());

thread_local! {
    /// A callback can bring the thread that collects back into a hook.
    static IS_COLLECTING: Cell<bool> = const { Cell::new(false) };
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

pub fn start_afresh() {
    CURRENT.store(Box::into_raw(Box::default()), Release);
}

/// Stderr is the last resort: it is the program's, and may be a file that has reached its limit.
fn report(error: &io::Error) {
    if home::leave_note(note::NO_MEMORY, &error.raw_os_error().unwrap_or(0).to_string()).is_err() {
        let pid = std::process::id();
        let _ = writeln!(io::stderr(), "clprobe: cannot trace process {pid}: {error}");
    }
}

impl Session {
    #[cold]
    fn start() -> Option<&'static Self> {
        let Plan { one_launch_in, kinds, .. } = Plan::read()?;
        let (names, ring) = segment::create().inspect_err(report).ok()?;
        let segment = names.segment;
        Some(Box::leak(Box::new(Self {
            segment,
            desk: Mutex::new(Desk::new(segment, Catalogue::new(names, kinds), one_launch_in)),
            collector: Mutex::new(Collector::new(ring)),
            watcher: Watcher::default(),
        })))
    }

    #[inline]
    pub fn desk(&self) -> MutexGuard<'_, Desk> {
        lock(&self.desk)
    }

    /// Counts a command before the driver has it, because a kernel can crash the process at once.
    ///
    /// # Safety
    /// The handles are those of a call to `driver`.
    #[inline(always)]
    pub unsafe fn admit(
        &self,
        driver: &Table,
        queue: Handle,
        subject: Subject,
        launch: Option<Key>,
    ) -> Option<Ticket> {
        let mut desk = self.desk();
        let place = match desk.catalogue.find(queue, subject) {
            Some(place) => place,
            None => {
                drop(desk);
                // SAFETY: the caller vouches for the handles.
                let description = unsafe { Description::ask(driver, queue, subject) }?;
                desk = self.desk();
                desk.catalogue.add(queue, subject, description)
            }
        };
        desk.count(place, launch)
    }

    /// Takes over a reference to the event of a command that the driver accepted.
    #[inline(always)]
    pub fn follow(&'static self, ticket: Ticket, event: HeldEvent, size: u64, host: [HostNs; 2]) {
        let mut desk = self.desk();
        let is_due = desk.add_command(ticket, event, size, host);
        self.keep_watching(desk);
        if is_due {
            self.collect(&[]);
        }
    }

    /// Records the time in a function that blocks. What it waited for is recorded before it returns,
    /// since the program may die next.
    pub fn returned_from(
        &'static self,
        function: &'static str,
        host: [HostNs; 2],
        awaited: &[Handle],
    ) {
        self.desk().add_call(function, host);
        self.collect(awaited);
    }

    /// Records commands that have ended, on any queue: a wait also covers those it depended on. The
    /// program has seen the `awaited` events end.
    #[inline(never)]
    pub fn collect(&'static self, awaited: &[Handle]) {
        let mut desk = self.desk();
        if desk.unsettled == 0 || IS_COLLECTING.get() {
            return;
        }
        desk.arrivals.awaited.extend(awaited);
        if CALLBACKS.load(Acquire) > 0 {
            self.keep_watching(desk);
            self.watcher.ask();
        } else {
            drop(desk);
            self.collect_on_this_thread(false);
        }
    }

    fn collect_on_this_thread(&self, is_thorough: bool) {
        IS_COLLECTING.set(true);
        let mut collector = lock(&self.collector);
        collector.swap_arrivals(&mut self.desk().arrivals);
        let (settled, ended) = collector.collect(is_thorough);
        self.desk().note_collection(settled);
        drop(collector);
        // SAFETY: the collector has given them up.
        ended.into_iter().for_each(|event| unsafe { event.release() });
        IS_COLLECTING.set(false);
    }

    #[inline]
    fn keep_watching(&'static self, mut desk: MutexGuard<'_, Desk>) {
        if desk.needs_new_watcher() {
            drop(desk);
            self.start_watcher();
        }
    }

    #[cold]
    fn start_watcher(&'static self) {
        // Exit handlers run last to first, and by now the driver has registered its own. A loader's
        // `clDeinitLayer` comes after those, which is too late.
        static HAS_EXIT_HANDLER: AtomicBool = AtomicBool::new(false);
        if !HAS_EXIT_HANDLER.swap(true, Relaxed) {
            system::atexit(stop_watching);
        }
        self.watcher.start(|is_asked| {
            let duty = self.desk().watchers_duty(is_asked);
            if let Duty::Collect = duty {
                self.collect_on_this_thread(!is_asked);
            }
            !matches!(duty, Duty::End)
        });
    }

    /// Whether one of the event's references is ours. During a collection that may be missed, which
    /// leaves a reference count no staler than OpenCL allows.
    pub fn holds(&self, event: Handle) -> bool {
        let collector = self.collector.try_lock();
        let has_arrived = self.desk().arrivals.commands.iter().any(|it| it.event.handle == event);
        has_arrived || collector.is_ok_and(|collector| collector.holds(event))
    }
}
