//! One queue's commands, from their enqueue until they are in the ledger.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use super::clock_schedule::{ClockSchedule, LastReading};
use super::host;
use super::known_rows::KnownRows;
use super::recorder::Recorder;
use crate::object::{CommandInfo, CommandKind, Observer, TrackedEvent, Watch};
use crate::sync::{Mutex, Rank};
use crate::types::ExecutionStatus;
use crate::{Query, RawHandle, info};
use cl_profile::collect::{Backlog, CommandEvent, RandomDraw, Stamp};
use cl_profile::ledger::{
    Bracket, Chosen, Enqueue, HabitWatch, HostCall, HostNs, Outcome, QueueId, Record, RowId,
    Tallies, Window,
};

/// A wait is followed by a collection if this many commands have come since the last one. NVIDIA
/// gives timestamps eight times as fast while a queue is idle.
const BATCH_AFTER_WAIT: usize = 32;

/// Without a wait, there is a collection each time that this many more commands have come.
const BATCH: usize = 2048;

pub(super) struct QueueLog {
    recorder: Arc<Recorder>,
    queue: QueueId,
    is_in_order: bool,
    clock_schedule: ClockSchedule,
    state: Mutex<State>,
}

struct State {
    rows: KnownRows,
    /// Commands that the ledger has not counted yet.
    counts: Vec<Count>,
    /// The timed commands that have not been seen to end. They are only roughly in the queue's
    /// order, because threads that share the queue may come here the other way round.
    pending: Backlog<TrackedEvent, Record>,
    ended: Vec<Record>,
    until_collection: usize,
    left_last_time: usize,
    sampling: RandomDraw,
    last_reading: LastReading,
    habits: HabitWatch,
    tallies: Tallies,
}

/// Neighbouring commands of one row.
struct Count {
    row: RowId,
    commands: u64,
    skipped: u64,
    bytes: u64,
}

impl Observer for QueueLog {
    fn before(&self, command: &CommandInfo<'_>) -> Option<Watch> {
        if !self.recorder.wants(command.kind) {
            // A command that is not recorded may still be the reason for a wait.
            if command.kind != CommandKind::Sync && self.recorder.is_recording() {
                self.state.lock().habits.interrupt();
            }
            return None;
        }
        let wants_event = self.is_to_be_timed(command);
        let began = (wants_event && self.clock_schedule.is_due()).then(Instant::now);
        Some(Watch { wants_event, began })
    }

    fn after(&self, command: &CommandInfo<'_>, watch: Watch, event: Option<TrackedEvent>) {
        match watch.began {
            None => self.add(command, None, host::before_enqueue(None), event),
            Some(began) => {
                let bracket = Bracket { before: Some(host::at(began)), after: Some(host::now()) };
                self.add(command, Some(&bracket), host::before_enqueue(bracket.before), event);
            }
        }
    }

    fn waited(&self, began: Instant) {
        let wait = HostCall { began: host::at(began), returned: host::now() };
        let state = &mut *self.state.lock();
        // Time has passed in the wait, and the check of the clock's rate needs a reading from after
        // it.
        self.clock_schedule.make_due();
        self.note_ends(&mut state.pending.commands);
        match state.pending.commands.back().is_some_and(|(_, last)| is_unseen(last)) {
            true => state.habits.waited_for_some(None, wait, &mut state.tallies),
            false => state.habits.waited(None, wait, &mut state.tallies),
        }
        let (count, left_last_time) = (state.pending.commands.len(), state.left_last_time);
        if count >= left_last_time + BATCH_AFTER_WAIT.max(left_last_time) {
            self.collect_oldest(state, count);
        }
    }
}

impl QueueLog {
    pub fn new(recorder: &Arc<Recorder>, queue: QueueId, is_in_order: bool) -> Arc<Self> {
        let state = State {
            rows: KnownRows::default(),
            counts: Vec::new(),
            pending: Backlog::default(),
            ended: Vec::new(),
            until_collection: BATCH,
            left_last_time: 0,
            sampling: RandomDraw::new(recorder.settings.sample),
            last_reading: LastReading::default(),
            habits: HabitWatch::default(),
            tallies: Tallies::default(),
        };
        let state = Mutex::new(Rank::QueueLog, state);
        let (recorder, clock_schedule) = (Arc::clone(recorder), ClockSchedule::default());
        Arc::new(Self { recorder, queue, is_in_order, clock_schedule, state })
    }

    fn is_sampled(&self, command: &CommandInfo<'_>) -> bool {
        self.recorder.settings.sample > 1 && command.kind == CommandKind::Kernel
    }

    /// A variant's first launch is always timed, or a kernel that runs once would have no time.
    pub fn is_to_be_timed(&self, command: &CommandInfo<'_>) -> bool {
        !self.is_sampled(command) || {
            let state = &mut *self.state.lock();
            state.rows.is_new(command) || state.sampling.draw()
        }
    }

    /// If the last command has ended, notes the time by which it had, also for the commands before
    /// it.
    fn note_ends(&self, pending: &mut VecDeque<(TrackedEvent, Record)>) {
        let Some((last, record)) = pending.back().filter(|(_, record)| is_unseen(record)) else {
            return;
        };
        if !last.is_complete() {
            return;
        }
        let (now, thread) = (host::now(), record.thread);
        // Only one thread's commands are sure to be listed in their order.
        let earlier = pending.iter_mut().rev().take(if self.is_in_order { usize::MAX } else { 1 });
        for (_, record) in
            earlier.take_while(|(_, record)| record.thread == thread && is_unseen(record))
        {
            record.window.until = now;
        }
    }

    /// Counts a command that was enqueued no earlier than `from`, and times it if it has an event.
    pub fn add(
        &self,
        command: &CommandInfo<'_>,
        bracket: Option<&Bracket>,
        from: HostNs,
        event: Option<TrackedEvent>,
    ) {
        let state = &mut *self.state.lock();
        let (row, is_first) = state.rows.find(command, &self.recorder.ledger, self.queue);
        let bytes = if command.kind == CommandKind::Kernel { 0 } else { command.size as u64 };
        let skipped = u64::from(event.is_none());
        match state.counts.last_mut().filter(|count| count.row == row) {
            None => state.counts.push(Count { row, commands: 1, skipped, bytes }),
            Some(count) => {
                (count.commands, count.skipped) = (count.commands + 1, count.skipped + skipped);
                count.bytes = count.bytes.saturating_add(bytes);
            }
        }
        let call = bracket.and_then(|it| Some(HostCall { began: it.before?, returned: it.after? }));
        let CommandInfo { kind, is_pageable, .. } = *command;
        let (site, is_blocking, is_repeat) = (None, false, None);
        let in_order_queue =
            self.is_in_order.then(|| host::queue_switches(std::ptr::from_ref(self).addr()));
        let enqueue = Enqueue {
            row,
            in_order_queue,
            kind,
            bytes,
            site,
            call,
            is_blocking,
            is_pageable,
            is_repeat,
        };
        state.habits.enqueued(&enqueue, &mut state.tallies);
        if let Some(event) = event {
            let chosen = match is_first && kind == CommandKind::Kernel {
                true => Chosen::AsFirst { submit: 0 },
                false if self.is_sampled(command) => Chosen::ByChance,
                false => Chosen::Always,
            };
            let (size, thread, outcome) = (command.size as u64, host::thread(), Outcome::Refused);
            let bracket = bracket.copied().unwrap_or_default();
            let window = Window { from, ..Window::OPEN };
            let record = Record { row, size, thread, chosen, bracket, window, outcome };
            state.pending.commands.push_back((event, record));
        }
        if let Some(at) = bracket.and_then(|bracket| bracket.after) {
            self.clock_schedule.note_reading(&mut state.last_reading, at);
        }
        state.until_collection -= 1;
        if state.until_collection == 0 {
            self.collect_oldest(state, state.pending.commands.len() / 2);
        }
    }

    /// Moves every command that has ended to the ledger. Says whether no command is left.
    pub fn collect(&self) -> bool {
        let state = &mut *self.state.lock();
        state.pending.take_all(add_to(&mut state.ended));
        self.enter_in_ledger(state);
        state.pending.is_empty()
    }

    /// Collects a queue that gets no more commands. If none is left, gives up the queue's place in
    /// the ledger and returns `true`.
    pub fn close_if_empty(&self) -> bool {
        let is_empty = self.collect();
        if is_empty {
            self.recorder.ledger.lock().remove_queue(self.queue);
        }
        is_empty
    }

    /// Calls `wait` for each command, without the lock.
    pub fn wait(&self, wait: impl Fn(&TrackedEvent)) {
        let mut commands = std::mem::take(&mut self.state.lock().pending.commands);
        commands.iter().for_each(|(event, _)| wait(event));
        let newer = &mut self.state.lock().pending.commands;
        commands.append(newer);
        *newer = commands;
    }

    /// Collects the oldest `count` commands of an in-order queue, unless the last of them is still to
    /// end. In an out-of-order queue, or after a failure, any command may have ended.
    #[inline(never)]
    fn collect_oldest(&self, state: &mut State, count: usize) {
        let State { pending, ended, .. } = state;
        let last = pending.commands.range(..count).next_back().filter(|_| self.is_in_order);
        match last.map(|(event, _)| event.status()) {
            Some(Ok(ExecutionStatus::Complete)) => pending.take_in_order(count, add_to(ended)),
            Some(Ok(status)) if !status.has_ended() => {}
            _ => pending.take_all(add_to(ended)),
        }
        self.enter_in_ledger(state);
    }

    fn enter_in_ledger(&self, state: &mut State) {
        let State { counts, pending, ended, tallies, .. } = state;
        // Collecting again only after as many commands as are left keeps the cost of a launch
        // constant, however far the host runs ahead of the device.
        let left = pending.commands.len();
        (state.until_collection, state.left_last_time) = (BATCH.max(left), left);

        let now = host::now();
        ended.iter_mut().for_each(|record| record.window.until = record.window.until.min(now));

        let mut ledger = self.recorder.ledger.lock();
        for Count { row, commands, skipped, bytes } in counts.drain(..) {
            ledger.enqueued(row, commands, bytes);
            ledger.skipped(row, skipped);
        }
        ledger.tallies().take_from(tallies);
        ledger.ended(self.queue, ended);
        ended.clear();
    }
}

/// Whether the command has not yet been seen to have ended.
fn is_unseen(record: &Record) -> bool {
    record.window.until == Window::OPEN.until
}

fn add_to(ended: &mut Vec<Record>) -> impl FnMut(&TrackedEvent, &Record, Outcome) {
    |event, record, outcome| {
        let chosen = match (record.chosen, outcome) {
            (Chosen::AsFirst { .. }, Outcome::Complete(_)) => {
                Chosen::AsFirst { submit: event.stamp(Stamp::Submit).unwrap_or(0) }
            }
            (chosen, _) => chosen,
        };
        // A staged read goes on after the driver's event, and so after later commands of its queue.
        let until = if event.is_staged() { Window::OPEN.until } else { record.window.until };
        ended.push(Record { outcome, chosen, window: Window { until, ..record.window }, ..*record })
    }
}

impl CommandEvent for TrackedEvent {
    fn address(&self) -> usize {
        self.handle().raw_handle().addr()
    }

    fn raw_status(&self) -> Option<i32> {
        self.status().ok().map(ExecutionStatus::code)
    }

    #[inline(always)]
    fn stamp(&self, stamp: Stamp) -> Option<u64> {
        let of_driver = match stamp {
            // A driver may give timestamps to a command that a gate has failed.
            Stamp::Start if self.is_failing() => None,
            Stamp::Queued => info::CL_PROFILING_COMMAND_QUEUED::read(self.handle()).ok(),
            Stamp::Submit => info::CL_PROFILING_COMMAND_SUBMIT::read(self.handle()).ok(),
            Stamp::Start => info::CL_PROFILING_COMMAND_START::read(self.handle()).ok(),
            Stamp::End => info::CL_PROFILING_COMMAND_END::read(self.handle()).ok(),
        };
        self.whole_stamp(stamp as u32, of_driver?)
    }

    fn wait_once(&self) -> Option<()> {
        self.handle().wait_once().and_then(|()| self.conclude(Ok(()))).ok()
    }
}
