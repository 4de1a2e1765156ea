//! Releases, which must wait for no command.
//!
//! OpenCL forbids any release while a user event holds any command, so a pipeline that always has
//! a gate open could never free memory. The danger is a release that waits for a held command, or
//! frees what one needs. Only a command from before the drop can have the object.
//!
//! With `Fault::ReleaseBlocks`, a release waits for all running commands, and keeps other threads out
//! of the driver meanwhile. So it is put off until the context is idle.

use std::collections::VecDeque;
use std::mem;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use super::Order;
use super::blocking::may_block;
use super::id::{Id, IdSet};
use super::queue::{End, OrderedQueue};
use super::worker::Task;
use crate::fault::Fault;
use crate::ffi::Raw;
use crate::object::handle::Owned;

/// How often a release waits for the running commands, only to find new ones. A program that is never
/// idle must still get its memory back.
const MOST_WAITS: u32 = 4;

/// One reference to an object of a context, whose release waits for the commands that are held.
pub(in crate::object) struct Reference {
    /// Releases the object when it is dropped. `None` once the reference has been given up.
    handle: Option<Box<dyn Send + Sync + RefUnwindSafe + UnwindSafe>>,
    raw: Raw,
    /// References to objects that must outlive this one.
    supports: Vec<Owned>,
    /// No command that is held, now or later, has the object.
    is_beyond_gates: bool,
    order: Arc<Order>,
}

impl Reference {
    pub fn new(handle: Owned, order: &Arc<Order>) -> Self {
        Self::to(handle.raw, handle, order)
    }

    /// For anything that the drop of `owner` frees.
    pub(super) fn to(
        raw: Raw,
        owner: impl Send + Sync + RefUnwindSafe + UnwindSafe + 'static,
        order: &Arc<Order>,
    ) -> Self {
        Self {
            raw,
            handle: Some(Box::new(owner)),
            supports: Vec::new(),
            is_beyond_gates: false,
            order: Arc::clone(order),
        }
    }

    pub fn raw(&self) -> Raw {
        self.raw
    }

    /// Moves the duty to release it out of an owner that is being dropped.
    pub fn take(&mut self) -> Self {
        let (handle, supports) = (self.handle.take(), mem::take(&mut self.supports));
        Self { handle, supports, order: Arc::clone(&self.order), ..*self }
    }

    /// Keeps these references until just after this one's release.
    pub fn release_before(&mut self, supports: Vec<Owned>) {
        self.supports = supports;
    }

    /// For kept memory, which no held command has. Its release would otherwise wait for unrelated gates.
    pub(super) fn beyond_gates(mut self) -> Self {
        self.is_beyond_gates = true;
        self
    }

    /// For an object that no command has.
    pub(super) fn release_now(mut self) {
        self.handle = None;
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        if let Some(handle) = self.handle.take() {
            let supports = mem::take(&mut self.supports);
            let release = move || drop((handle, supports));
            match self.is_beyond_gates {
                true => self.order.release_when_idle(Box::new(release), may_block()),
                false => self.order.release(release),
            }
        }
    }
}

impl std::fmt::Debug for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.raw.fmt(f)
    }
}

/// The releases that must wait. They have a lock of their own, so that a drop waits for no other thread's enqueue.
#[derive(Default)]
pub(super) struct Releases {
    held: IdSet,
    /// Releases, each with the newest node that was held when it was added.
    postponed: VecDeque<(Id, Task)>,
    /// Releases that would block now.
    blocked: VecDeque<Task>,
    /// A clean-up is under way that is going to run the blocked releases.
    is_idleness_awaited: bool,
}

impl Releases {
    pub fn hold(&mut self, node: Id) {
        self.held.insert(node);
    }

    pub fn end_hold(&mut self, node: Id) {
        self.held.remove(node);
    }

    pub fn has_held(&self) -> bool {
        !self.held.is_empty()
    }

    fn take_due(&mut self) -> Vec<Task> {
        let is_due = |newest: &Id| self.held.oldest().is_none_or(|oldest| oldest > *newest);
        let count = self.postponed.iter().take_while(|(newest, _)| is_due(newest)).count();
        self.postponed.drain(..count).map(|(_, task)| task).collect()
    }
}

impl Drop for Releases {
    /// Any releases that are left are behind a gate that the driver would not set.
    fn drop(&mut self) {
        self.postponed.drain(..).for_each(mem::forget);
    }
}

impl Order {
    /// Runs `task`, which releases an object, as soon as that waits for no command.
    pub(in crate::object) fn release(self: &Arc<Self>, task: impl FnOnce() + Send + 'static) {
        if let Some(task) = self.postpone(Box::new(task)) {
            self.release_when_idle(task, may_block());
        }
    }

    /// For a caller that holds the context's lock.
    pub(super) fn release_elsewhere(&self, handle: Owned) {
        if let Some(task) = self.postpone(Box::new(move || drop(handle))) {
            self.clean_up(task);
        }
    }

    /// Keeps the task until the commands that are held now no longer are, or gives it back if none is.
    fn postpone(&self, task: Task) -> Option<Task> {
        let mut releases = self.releases.lock();
        let Some(newest) = releases.held.newest() else { return Some(task) };
        releases.postponed.push_back((newest, task));
        None
    }

    pub(super) fn run_due_releases(self: &Arc<Self>) {
        let mut releases = self.releases.lock();
        let (due, has_held) = (releases.take_due(), releases.has_held());
        drop(releases);
        if !due.is_empty() {
            let run = Box::new(move || due.into_iter().for_each(|task| task()));
            self.release_when_idle(run, may_block() && !has_held);
        }
    }

    fn release_when_idle(self: &Arc<Self>, task: Task, may_run_here: bool) {
        let would_block = self.faults.has(Fault::ReleaseBlocks)
            && !self.faults.has(Fault::RunsInsideCalls)
            && self.may_be_busy();
        if !would_block {
            return if may_run_here { task() } else { self.clean_up(task) };
        }
        let task = self.counted(!self.may_gates_hold_unseen(), task);
        let mut releases = self.releases.lock();
        releases.blocked.push_back(task);
        let is_first = !mem::replace(&mut releases.is_idleness_awaited, true);
        drop(releases);
        if is_first {
            self.await_idleness(MOST_WAITS);
        }
    }

    fn await_idleness(self: &Arc<Self>, waits_left: u32) {
        let order = Arc::clone(self);
        self.after_ends(self.ends_of_busy_queues(), move |_| {
            Arc::clone(&order).clean_up(move || order.release_blocked(waits_left - 1));
        });
    }

    /// The program may enqueue more at any moment, so each release checks that it has not.
    fn release_blocked(self: &Arc<Self>, waits_left: u32) {
        let count = self.releases.lock().blocked.len();
        for _ in 0..count {
            if waits_left > 0 && self.may_be_busy() {
                break;
            }
            let task = self.releases.lock().blocked.pop_front();
            task.into_iter().for_each(|task| task());
        }
        let mut releases = self.releases.lock();
        let is_any_left = !releases.blocked.is_empty();
        releases.is_idleness_awaited = is_any_left;
        drop(releases);
        if is_any_left {
            self.await_idleness(if waits_left == 0 { MOST_WAITS } else { waits_left });
        }
    }

    /// Whether any of the context's queues may be running a long command.
    pub(in crate::object) fn may_be_busy(&self) -> bool {
        self.state.read().queues.values().any(|record| record.queue.may_be_busy())
    }

    pub(in crate::object) fn may_be_busy_beside(&self, queue: &OrderedQueue) -> bool {
        let is_rival = |other: &OrderedQueue| other.id != queue.id && other.device == queue.device;
        self.state
            .read()
            .queues
            .values()
            .any(|record| is_rival(&record.queue) && record.queue.may_be_busy())
    }

    /// A queue that gives no marker is left out, which at worst makes a release block.
    fn ends_of_busy_queues(&self) -> Vec<End> {
        let mut ends = Vec::new();
        for record in self.state.read().queues.values().filter(|it| it.queue.may_be_busy()) {
            let _ = record.add_free_ends(&mut ends);
        }
        ends
    }
}
