//! One queue's commands, from their enqueue until their records are written.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use cl_profile::collect::{Backlog, CommandEvent, Outcome, Stamp, Stamps};
use clprobe_layer::protocol::HostNs;
use clprobe_layer::protocol::records::{Command, Running, Submitted, chosen, outcome};

use crate::driver::Handle;
use crate::event::HeldEvent;
use crate::stream::Writer;
use crate::system::{self, lock};

/// A thread that never waits collects after this many commands. A thread that does wait collects in
/// its wait, because NVIDIA gives timestamps eight times as fast while a queue is idle.
const BATCH: usize = 2048;

/// At most this many records share one reading of the clock, as the time by which their commands
/// had ended.
const RECORDS_PER_READING: usize = 64;

/// The watcher leaves a queue that is being filled alone for this long.
const MAX_DELAY_NS: HostNs = 100_000_000;

/// How many of an out-of-order queue's oldest commands are asked whether they are running.
const MOST_RUNNING: usize = 64;
const RUNNING: i32 = 1;
const SUBMITTED: i32 = 2;

/// A command that has been enqueued, and that has not been seen to end.
#[derive(Clone, Copy)]
pub struct Pending {
    pub event: HeldEvent,
    pub is_in_order: bool,
    pub record: Command,
    pub context: Context,
}

/// What only the report of a running command needs.
#[derive(Clone, Copy)]
pub struct Context {
    pub site: u32,
    pub has_wait_list: bool,
    /// Whether the device says when a command runs, as CPUs do. NVIDIA only ever says `SUBMITTED`.
    pub tells_running: bool,
}

pub struct QueueLog {
    pub number: u32,
    queue: usize,
    /// Whether the program has an event of this queue, so that a wait elsewhere may cover its
    /// commands.
    gives_events: AtomicBool,
    /// This lock is taken before that of `state`.
    backlogs: Mutex<Backlogs>,
    state: Mutex<State>,
}

/// What enqueuing threads share with the collector. The driver is never called under its lock.
#[derive(Default)]
struct State {
    arrivals: Arrivals,
    /// The number of commands whose records have not been written.
    unsettled: usize,
    /// The number of commands that the last collection left.
    left: usize,
    collected_at: HostNs,
    /// Whether a command has come since the watcher's last look.
    has_enqueued: bool,
    is_listed: bool,
}

/// What has come since the last collection.
#[derive(Default)]
struct Arrivals {
    commands: Vec<Pending>,
    /// The addresses of the events that the program has seen end. The events may be gone by now.
    awaited: Vec<usize>,
}

#[derive(Default)]
struct Backlogs {
    /// By the enqueuing thread, and by whether the queue was in order. Only one thread's commands are
    /// sure to arrive in the order of their queue.
    by_thread: BTreeMap<(u32, bool), Backlog<HeldEvent, (Command, Context)>>,
    /// These two are emptied after each collection, and kept so that the next one does not
    /// allocate.
    arrivals: Arrivals,
    ended: Vec<Command>,
}

impl QueueLog {
    pub fn new(number: u32, queue: Handle) -> Self {
        let (gives_events, backlogs, state) = Default::default();
        Self { number, queue: queue.address(), gives_events, backlogs, state }
    }

    /// Adds a command, and calls `list` if the watcher does not know of the log. Says whether it is
    /// time to collect.
    #[inline]
    pub fn add(&self, command: Pending, list: impl FnOnce()) -> bool {
        let mut state = lock(&self.state);
        state.arrivals.commands.push(command);
        (state.unsettled, state.has_enqueued) = (state.unsettled + 1, true);
        if !std::mem::replace(&mut state.is_listed, true) {
            list();
        }
        // Collecting again only after as many commands as were left keeps the cost of a launch
        // constant.
        state.arrivals.commands.len() >= BATCH.max(state.left)
    }

    #[inline]
    pub fn note_event_given(&self) {
        self.gives_events.store(true, Relaxed);
    }

    /// Whether a wait may have covered this log's commands. The wait was for `queue`, or for some
    /// events if `queue` is null.
    pub fn may_be_covered_by(&self, queue: Handle) -> bool {
        self.queue == queue.address() || self.gives_events.load(Relaxed)
    }

    /// Notes that the program has seen these events end. Says whether there is anything to collect.
    pub fn note_wait(&self, awaited: &[Handle]) -> bool {
        let mut state = lock(&self.state);
        if state.unsettled > 0 {
            state.arrivals.awaited.extend(awaited.iter().map(|event| event.address()));
        }
        state.unsettled > 0
    }

    /// For the watcher: says whether to collect, and calls `unlist` if there is nothing left.
    pub fn is_due(&self, is_asked: bool, unlist: impl FnOnce()) -> bool {
        let mut state = lock(&self.state);
        let is_busy = std::mem::take(&mut state.has_enqueued);
        if state.unsettled == 0 && !is_busy {
            state.is_listed = false;
            unlist();
        }
        let is_overdue = || system::now() - state.collected_at > MAX_DELAY_NS;
        state.unsettled > 0 && (is_asked || !is_busy || is_overdue())
    }

    /// Writes a record for each command that is found to have ended, and waits for none. A thorough
    /// collection asks about every command of an out-of-order queue.
    pub fn collect(&self, writer: &Writer, is_thorough: bool) {
        let mut backlogs = lock(&self.backlogs);
        let Backlogs { by_thread, arrivals, ended } = &mut *backlogs;
        std::mem::swap(arrivals, &mut lock(&self.state).arrivals);
        let key_of = |pending: &Pending| (pending.record.thread, pending.is_in_order);
        for run in arrivals.commands.chunk_by(|one, next| key_of(one) == key_of(next)) {
            let commands = &mut by_thread.entry(key_of(&run[0])).or_default().commands;
            commands.extend(
                run.iter().map(|pending| (pending.event, (pending.record, pending.context))),
            );
        }
        let mut events = Vec::with_capacity(arrivals.commands.len());
        let mut take = |event: &HeldEvent, (record, _): &(Command, Context), outcome| {
            let record = ended_so(*record, event.corrected(outcome));
            if record.chosen == chosen::AS_FIRST {
                write_submit(event, &record, writer);
            }
            ended.push(record);
            events.push(*event);
            if ended.len() == RECORDS_PER_READING {
                write(ended, writer);
            }
        };
        by_thread.retain(|(_, is_in_order), backlog| {
            match (is_in_order, is_thorough) {
                (true, _) => backlog.take_in_order(usize::MAX, &mut take),
                (false, true) => backlog.take_all(&mut take),
                (false, false) => backlog.take_awaited(&arrivals.awaited, &mut take),
            }
            !backlog.is_empty()
        });
        let collected_at = write(ended, writer);
        arrivals.commands.clear();
        arrivals.awaited.clear();

        let mut state = lock(&self.state);
        state.unsettled -= events.len();
        (state.left, state.collected_at) = (state.unsettled, collected_at);
        drop((state, backlogs));
        // SAFETY: the backlogs have given these events up.
        events.into_iter().for_each(|event| unsafe { event.release() });
    }

    /// Records the commands that are running, so that the tool knows them if the process ends now.
    pub fn tell_running(&self, writer: &Writer) {
        let by_thread = &lock(&self.backlogs).by_thread;
        for ((_, is_in_order), backlog) in by_thread {
            let oldest = backlog.oldest().take(if *is_in_order { 1 } else { MOST_RUNNING });
            for (index, (event, (Command { began, thread, row, .. }, context))) in
                oldest.enumerate()
            {
                let may_wait = match event.raw_status() {
                    Some(RUNNING) => false,
                    Some(SUBMITTED) if index == 0 && !context.tells_running => {
                        context.has_wait_list || by_thread.len() > 1
                    }
                    _ => continue,
                };
                let (queue, event, site) =
                    (self.queue as u64, event.address() as u64, context.site);
                writer.write(Running {
                    began: *began,
                    queue,
                    event,
                    thread: *thread,
                    may_wait: may_wait.into(),
                    row: *row,
                    site,
                });
            }
        }
    }

    /// Whether one of the event's references is ours. During a collection the answer may be a false
    /// no, which leaves a reference count no staler than OpenCL allows.
    pub fn holds(&self, event: Handle) -> bool {
        let backlogs = self.backlogs.try_lock();
        let has_arrived =
            lock(&self.state).arrivals.commands.iter().any(|it| it.event.handle == event);
        has_arrived
            || backlogs
                .is_ok_and(|it| it.by_thread.values().any(|backlog| backlog.holds(event.address())))
    }
}

#[inline]
fn ended_so(command: Command, outcome: Outcome) -> Command {
    let (outcome, stamps) = match outcome {
        Outcome::Complete(Stamps { queued, start, end }) => {
            (outcome::COMPLETE, [queued, start, end])
        }
        Outcome::Failed => (outcome::FAILED, [0; 3]),
        Outcome::Refused => (outcome::REFUSED, [0; 3]),
    };
    Command { outcome, stamps, ..command }
}

#[cold]
fn write_submit(event: &HeldEvent, launch: &Command, writer: &Writer) {
    if launch.outcome == outcome::COMPLETE
        && let Some(submit) = event.stamp(Stamp::Submit)
    {
        writer.write(Submitted { start: launch.stamps[1], submit });
    }
}

/// Writes the records and empties the list. Gives the time by which their commands had ended.
fn write(ended: &mut Vec<Command>, writer: &Writer) -> HostNs {
    let seen_by = system::now();
    writer.write_all(ended.drain(..).map(|command| Command { seen_by, ..command }));
    seen_by
}
