//! What a drop leaves to be done once some commands have ended. The drop itself does not wait.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::blocking::may_block;
use super::checkpoint::Checkpoint;
use super::event::TrackedEvent;
use super::exit::ticket_for_exit;
use super::failure::kept_events;
use super::queue::{End, QueueRecord};
use super::worker::{Task, Worker};
use super::{Order, State, Usage};
use crate::error::Result;
use crate::fault::Fault;
use crate::sync::{Mutex, Rank};

static CLEAN_UP: Worker = Worker::new("cl-runtime clean-up");

/// Whether the driver is done with the host's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::object) enum Ending {
    Ended,
    /// The context is lost, or the event cannot be followed.
    Unknown,
}

impl Ending {
    /// Drops memory that the commands used, unless the driver may still have it.
    pub fn dispose_of<M>(self, memory: M) {
        if self == Self::Unknown {
            mem::forget(memory);
        }
    }
}

impl Order {
    /// Runs `task` once the commands have ended: here if they have already, and otherwise on the
    /// clean-up thread. The task must own no `Context`, or that one's last drop would not wait for it.
    pub(in crate::object) fn after_ends(
        self: &Arc<Self>,
        ends: Vec<End>,
        task: impl FnOnce(Ending) + Send + 'static,
    ) {
        self.after_all(ends, Box::new(task));
    }

    fn after_all(self: &Arc<Self>, ends: Vec<End>, task: Box<dyn FnOnce(Ending) + Send>) {
        let can_watch = !self.faults.has(Fault::RunsInsideCalls);
        let (mut is_done, mut is_sure, mut watched) = (true, true, Vec::new());
        for (event, queue) in &ends {
            if event.is_held() || !event.handle().has_ended() || event.has_leg_ahead() {
                (is_done, is_sure) = (false, is_sure && self.is_sure_to_end(event));
                if can_watch && let Ok(event) = event.try_clone() {
                    watched.push((event, Arc::clone(queue)));
                }
            }
        }
        let order = Arc::clone(self);
        let conclude = move || {
            ends.into_iter().for_each(|(event, queue)| order.wait_unseen(&event, &queue));
            task(if order.is_lost() { Ending::Unknown } else { Ending::Ended });
        };
        if may_block() && (is_done || !can_watch && is_sure) {
            return conclude();
        } else if !can_watch {
            return self.release(conclude);
        }
        let task = Mutex::new(Rank::Leaf, Some(self.counted(is_sure, conclude)));
        let last = Arc::new(CleanUpOnDrop(task));
        for (event, queue) in watched {
            // The queue may have been closed meanwhile.
            let _ = self.state.read().record(&queue).and_then(QueueRecord::flush);
            let last = Arc::clone(&last);
            let _ = self.watch(&event, Some(&queue), move || drop(last));
        }
    }

    /// For an object that the driver does not keep alive for its commands. The object is leaked if
    /// their end is unknown. `unseen` is behind any commands that the usage does not list.
    pub(in crate::object) fn drop_after_users(
        self: &Arc<Self>,
        usage: &Usage,
        unseen: &[Checkpoint],
        object: impl Send + 'static,
    ) {
        let users = self.state.write().ends_of_users(usage);
        let ends = users.and_then(|mut ends| {
            ends.append(&mut self.ends_at(unseen)?);
            Ok(ends)
        });
        match ends {
            Ok(ends) => self.after_ends(ends, move |ending| ending.dispose_of(object)),
            Err(_) => mem::forget(object),
        }
    }

    /// Drops memory whose commands end at the checkpoints. The driver keeps a buffer or an image alive
    /// for its commands, but only this keeps the process from ending under a command that no caller's
    /// queue has: `Fault::ExitCrashes`.
    pub(in crate::object) fn drop_behind(
        self: &Arc<Self>,
        checkpoints: &[Checkpoint],
        is_svm: bool,
        memory: impl Send + 'static,
    ) {
        match self.ends_at(checkpoints.iter().filter(|it| is_svm || it.queue.is_own)) {
            Ok(ends) if ends.is_empty() => {}
            Ok(ends) => self.after_ends(ends, move |ending| ending.dispose_of(memory)),
            Err(_) => mem::forget(memory),
        }
    }

    /// Runs `task` where its blocking harms no one.
    pub(super) fn clean_up(&self, task: impl FnOnce() + Send + 'static) {
        if self.faults.has(Fault::RunsInsideCalls) {
            return task();
        }
        run_on_clean_up_thread(self.counted(false, task));
    }

    /// Makes the context's last drop wait for `task`. A task that `is_sure` to run without a gate being
    /// set is also waited for by an allocation that has failed, and by the process's exit.
    pub(super) fn counted(&self, is_sure: bool, task: impl FnOnce() + Send + 'static) -> Task {
        let tickets = [
            is_sure.then(|| self.sure_clean_ups.ticket()),
            (is_sure && may_block()).then(ticket_for_exit),
            Some(self.clean_ups.ticket()),
        ];
        Box::new(move || {
            task();
            drop(tickets);
        })
    }

    /// Waits for the clean-ups that give memory back, unless one of them may be waiting for this thread.
    pub(super) fn wait_for_sure_clean_ups(&self) {
        if may_block() {
            self.sure_clean_ups.wait_for_present(None);
        }
    }

    /// For the context's last drop, because of `Fault::ExitCrashes`.
    pub(in crate::object) fn finish_clean_ups(&self) {
        if may_block() {
            self.clean_ups.wait();
            kept_events::release_old();
        }
    }

    /// Whether the command ends without a gate being set, as far as we can know.
    pub(in crate::object) fn is_sure_to_end(&self, event: &TrackedEvent) -> bool {
        !event.is_held() && !self.may_gates_hold_unseen()
    }

    /// Whether one of our gates may be holding commands through another binding's.
    pub(super) fn may_gates_hold_unseen(&self) -> bool {
        self.lent_gates.load(Ordering::Relaxed) > 0
            || (self.has_other_binding.load(Ordering::Relaxed) && self.releases.lock().has_held())
    }
}

impl State {
    /// Events whose end means that all commands on the object have ended.
    pub(super) fn ends_of_users(&self, usage: &Usage) -> Result<Vec<End>> {
        let mut ends = Vec::new();
        for id in usage.users() {
            let node = self.graph.node(id);
            let Some(record) = self.queues.get(&node.map_or(id, |node| node.queue)) else {
                continue;
            };
            match node {
                Some(node) => ends.push((node.event()?, Arc::clone(&record.queue))),
                None if record.queue.is_idle() => {}
                None => record.add_free_ends(&mut ends)?,
            }
        }
        Ok(ends)
    }
}

/// The task waits for its events itself, so to run it early is safe.
struct CleanUpOnDrop(Mutex<Option<Task>>);

impl Drop for CleanUpOnDrop {
    fn drop(&mut self) {
        let task = self.0.lock().take();
        task.into_iter().for_each(run_on_clean_up_thread);
    }
}

fn run_on_clean_up_thread(task: Task) {
    match CLEAN_UP.start() {
        Ok(tasks) => tasks.send(task),
        Err(_) => task(),
    }
}
