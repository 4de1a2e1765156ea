//! Which thread collects which queue's commands, and when.
//!
//! While the driver has a callback of the program's, only the watcher collects: asking about an event
//! can wait for a callback, and releasing one can run it, while the program holds its own locks.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use clprobe_layer::protocol::records::Overhead;
use clprobe_layer::protocol::{HostNs, Segment};

use crate::driver::Handle;
use crate::queue_log::{Pending, QueueLog};
use crate::stream::Writer;
use crate::system::{self, lock};
use crate::watcher::Watcher;

/// The watcher ends after this many looks that find nothing. It must end, because a process lives
/// as long as any of its threads.
const MAX_IDLE_LOOKS: u32 = 20;

const LONGEST_CRASH_NS: HostNs = 500_000_000;

/// The program's callbacks that are yet to be called, or are running.
pub static CALLBACKS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// A callback can bring the thread that collects back into a hook.
    static IS_COLLECTING: Cell<bool> = const { Cell::new(false) };
}

pub struct Collection {
    segment: &'static Segment,
    /// Locked after a log's state.
    listed: Mutex<Listed>,
    watcher: Watcher,
    /// How often a crashing thread has asked for a look at every log, and how many of those were served.
    urgent_looks: [AtomicU64; 2],
    /// Whether a log is listed. A signal's handler cannot take the lock to ask.
    has_logs: AtomicBool,
    /// The threads that wait for such a look.
    crashing: AtomicUsize,
    /// The exit handler that stops the watcher.
    at_exit: extern "C" fn(),
}

/// The logs that may have commands.
#[derive(Default)]
struct Listed {
    logs: BTreeMap<u32, &'static QueueLog>,
    /// The idle looks after which the watcher ends, or 0 while there is no watcher.
    idle_looks_left: u32,
}

impl Collection {
    pub fn new(segment: &'static Segment, at_exit: extern "C" fn()) -> Self {
        let (listed, watcher, urgent_looks, has_logs, crashing) = Default::default();
        Self { segment, listed, watcher, urgent_looks, has_logs, crashing, at_exit }
    }

    /// Takes over a command that the driver has accepted, with its reference to the event.
    #[inline(always)]
    pub fn follow(&'static self, log: &'static QueueLog, command: Pending, writer: &Writer) {
        let mut needs_watcher = false;
        let is_due = log.add(command, || needs_watcher = self.list(log));
        if needs_watcher {
            self.start_watcher();
        }
        if is_due {
            self.collect(&[log], writer);
        }
    }

    /// Records the commands that a wait has covered, before the wait returns, because the program
    /// may die next. The wait was for `queue`, unless that is null, and the program has seen the
    /// `awaited` events end.
    #[inline(never)]
    pub fn after_wait(&self, queue: Handle, awaited: &[Handle], writer: &Writer) {
        if !IS_COLLECTING.get() {
            let mut logs = self.logs(|log| log.may_be_covered_by(queue));
            logs.retain(|log| log.note_wait(awaited));
            self.collect(&logs, writer);
        }
    }

    pub fn holds(&self, event: Handle) -> bool {
        self.logs(|_| true).iter().any(|log| log.holds(event))
    }

    /// Waits until the watcher has looked at every queue. This takes no lock, for a signal's handler.
    pub fn wait_for_a_look(&self, patience: HostNs) {
        let [asked, served] = &self.urgent_looks;
        let ticket = asked.fetch_add(1, SeqCst) + 1;
        system::poll(patience, || served.load(SeqCst) >= ticket || !self.has_logs.load(SeqCst));
    }

    /// Runs `work`, and keeps the process from exiting meanwhile, which would hide its crash.
    pub fn while_crashing(&self, work: impl FnOnce()) {
        self.crashing.fetch_add(1, SeqCst);
        work();
        self.crashing.fetch_sub(1, SeqCst);
    }

    pub fn stop_watching(&self) {
        if self.crashing.load(SeqCst) > 0 {
            // The crash is about to end the process, unless the program has a handler that survives it.
            system::poll(LONGEST_CRASH_NS, || false);
        }
        // A process that runs its exit handlers has outlived any signal so far.
        self.segment.crash_signal.store(0, Relaxed);
        self.watcher.stop();
    }

    fn logs(&self, is_wanted: impl Fn(&QueueLog) -> bool) -> Vec<&'static QueueLog> {
        lock(&self.listed).logs.values().copied().filter(|log| is_wanted(log)).collect()
    }

    #[inline(never)]
    fn collect(&self, logs: &[&QueueLog], writer: &Writer) {
        if logs.is_empty() || IS_COLLECTING.replace(true) {
            return;
        }
        let began = system::now();
        match CALLBACKS.load(Acquire) {
            0 => logs.iter().for_each(|log| log.collect(writer, false)),
            _ => self.watcher.ask(),
        }
        IS_COLLECTING.set(false);
        writer.write(Overhead { began, ended: system::now() });
    }

    /// Adds a log to the watcher's list, and keeps the watcher from ending. Says whether a watcher
    /// has to be started.
    #[cold]
    fn list(&self, log: &'static QueueLog) -> bool {
        let mut listed = lock(&self.listed);
        listed.logs.insert(log.number, log);
        self.has_logs.store(true, SeqCst);
        std::mem::replace(&mut listed.idle_looks_left, MAX_IDLE_LOOKS) == 0
    }

    #[cold]
    fn start_watcher(&'static self) {
        // Exit handlers run last to first, and by now the driver has registered its own. A loader's
        // `clDeinitLayer` comes after those, which is too late.
        static HAS_EXIT_HANDLER: AtomicBool = AtomicBool::new(false);
        if !HAS_EXIT_HANDLER.swap(true, Relaxed) {
            system::atexit(self.at_exit);
        }
        let writer = Writer::new(self.segment, 0, 0);
        self.watcher.start(move |is_asked| self.look(is_asked, &writer));
    }

    /// One round of the watcher over the listed logs. Says whether the watcher goes on.
    fn look(&self, is_asked: bool, writer: &Writer) -> bool {
        IS_COLLECTING.set(true);
        let [asked, served] = &self.urgent_looks;
        let ticket = asked.load(SeqCst);
        let is_urgent = ticket > served.load(SeqCst);
        for log in self.logs(|_| true) {
            if log.is_due(is_asked || is_urgent, || _ = lock(&self.listed).logs.remove(&log.number))
            {
                log.collect(writer, is_urgent || !is_asked);
                if is_urgent || !is_asked {
                    log.tell_running(writer);
                }
            }
        }
        served.store(ticket, SeqCst);
        let mut listed = lock(&self.listed);
        self.has_logs.store(!listed.logs.is_empty(), SeqCst);
        let is_idle = listed.logs.is_empty() && !is_asked;
        listed.idle_looks_left = listed.idle_looks_left.saturating_sub(is_idle.into());
        listed.idle_looks_left > 0
    }
}
