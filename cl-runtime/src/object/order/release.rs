//! Releases and other clean-ups, which must not wait for a held command.
//!
//! OpenCL forbids any release while a user event holds any command, so a pipeline that always has
//! a gate open could never free memory. The danger is a release that waits for a held command, or
//! frees what one needs. Only a command from before the drop can have the object.

use std::collections::{BTreeSet, VecDeque};
use std::mem;
use std::sync::Arc;

use super::blocking::{may_block, without_blocking};
use super::event::TrackedEvent;
use super::id::Id;
use super::worker::{Task, Worker};
use super::{Order, OrderedQueue, State, Usage, failed_events};
use crate::error::Result;
use crate::fault::Fault;
use crate::ffi::Raw;
use crate::object::handle::Owned;

static CLEAN_UP: Worker = Worker::new("cl-runtime clean-up");

/// One reference to an object of a context, whose release waits for the commands that are held.
pub(in crate::object) struct Reference {
    /// `None` once it has been given up.
    handle: Option<Owned>,
    raw: Raw,
    order: Arc<Order>,
}

impl Reference {
    pub fn new(handle: Owned, order: &Arc<Order>) -> Self {
        Self { raw: handle.raw, handle: Some(handle), order: Arc::clone(order) }
    }

    #[inline]
    pub fn raw(&self) -> Raw {
        self.raw
    }

    /// Moves the duty to release it out of an owner that is being dropped.
    pub fn take(&mut self) -> Self {
        Self { handle: self.handle.take(), raw: self.raw, order: Arc::clone(&self.order) }
    }

    /// For an object that no command has.
    pub(super) fn release_now(mut self) {
        self.handle = None;
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        if let Some(handle) = self.handle.take() {
            self.order.after_held_commands(move || drop(handle));
        }
    }
}

impl std::fmt::Debug for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.raw.fmt(f)
    }
}

/// It has a lock of its own, so that a drop waits for no other thread's enqueue.
#[derive(Default)]
pub(super) struct Releases {
    held: BTreeSet<Id>,
    /// Each with the newest node that was held when it was added.
    postponed: VecDeque<(Id, Task)>,
}

impl Releases {
    pub fn hold(&mut self, node: Id) {
        self.held.insert(node);
    }

    pub fn end_hold(&mut self, node: Id) {
        self.held.remove(&node);
    }

    pub fn has_held(&self) -> bool {
        !self.held.is_empty()
    }

    fn take_due(&mut self) -> Vec<Task> {
        let is_due = |newest: &Id| self.held.first().is_none_or(|oldest| oldest > newest);
        let count = self.postponed.iter().take_while(|(newest, _)| is_due(newest)).count();
        self.postponed.drain(..count).map(|(_, task)| task).collect()
    }
}

impl Drop for Releases {
    /// Any that are left are behind a gate that the driver would not set.
    fn drop(&mut self) {
        self.postponed.drain(..).for_each(mem::forget);
    }
}

impl Order {
    /// Runs `task` when the commands that are held now no longer are.
    pub(in crate::object) fn after_held_commands(&self, task: impl FnOnce() + Send + 'static) {
        let mut releases = self.releases.lock();
        if let Some(&newest) = releases.held.last() {
            return releases.postponed.push_back((newest, Box::new(task)));
        }
        drop(releases);
        if may_block() { task() } else { self.clean_up(task) }
    }

    /// For memory that the driver does not keep for its commands. It is leaked if their end is unknown.
    pub(in crate::object) fn drop_after_users(
        self: &Arc<Self>,
        usage: &Usage,
        memory: impl Send + Sync + 'static,
    ) {
        let ends = self.state.write().ends_of_users(usage);
        let Ok(ends) = ends else { return mem::forget(memory) };
        let memory = Arc::new(memory);
        for (queue, events) in ends {
            let memory = Arc::clone(&memory);
            self.after_ends(events, &queue, move |ending| ending.dispose_of(memory));
        }
    }

    /// For a caller that holds the context's lock.
    pub(super) fn release_elsewhere(&self, handle: Owned) {
        without_blocking(|| self.after_held_commands(move || drop(handle)));
    }

    pub(super) fn run_due_releases(&self) {
        let mut releases = self.releases.lock();
        let (due, has_held) = (releases.take_due(), releases.has_held());
        drop(releases);
        if due.is_empty() {
            return;
        }
        let run = move || due.into_iter().for_each(|task| task());
        let is_harmless = !has_held && !self.faults.has(Fault::ReleaseBlocks) && may_block();
        if is_harmless { run() } else { self.clean_up(run) }
    }

    /// Runs `task` where its blocking harms no one.
    pub(super) fn clean_up(&self, task: impl FnOnce() + Send + 'static) {
        if self.faults.has(Fault::NotThreadSafe) {
            return task();
        }
        run_on_clean_up_thread(self.clean_ups.count(task));
    }

    /// For the context's last drop, because of `Fault::ExitCrashes`.
    pub(in crate::object) fn finish_clean_ups(&self) {
        if may_block() {
            self.clean_ups.wait();
            failed_events::release_old();
        }
    }
}

impl State {
    /// Events whose end means that all commands on the memory have ended, each with its queue.
    fn ends_of_users(&self, usage: &Usage) -> Result<Vec<(Arc<OrderedQueue>, Vec<TrackedEvent>)>> {
        let mut ends = Vec::new();
        for id in usage.users() {
            let node = self.graph.node(id);
            let Some(record) = self.queues.get(&node.map_or(id, |node| node.queue)) else {
                continue;
            };
            let events = match node {
                Some(node) => vec![node.event()?],
                None => record.free_ends()?.into_iter().map(TrackedEvent::from).collect(),
            };
            ends.push((Arc::clone(&record.queue), events));
        }
        Ok(ends)
    }
}

pub(super) fn run_on_clean_up_thread(task: Task) {
    match CLEAN_UP.start() {
        Ok(tasks) => _ = tasks.send(task),
        Err(_) => task(),
    }
}
