//! Commands that the host can no longer wait for, because their queue or their `Pending` was dropped.
//!
//! The drop does not wait for them. In its place, a later command on any memory that their queue has
//! used waits for them on the device, so `drop(queue)` is as good as `queue.finish()` for what follows.

use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

use super::event::TrackedEvent;
use super::id::Id;
use super::{Order, OrderedQueue, Request};
use crate::error::Result;
use crate::object::handle::OwnedEvent;
use crate::sync::{Mutex, Rank};

pub(super) struct Unawaited {
    /// Spares most commands the lock.
    any: AtomicBool,
    /// For each queue, events whose end means that its unawaited commands have ended.
    ends: Mutex<FxHashMap<Id, Vec<OwnedEvent>>>,
}

impl Default for Unawaited {
    fn default() -> Self {
        Self { any: AtomicBool::new(false), ends: Mutex::new(Rank::Usage, FxHashMap::default()) }
    }
}

impl Unawaited {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        !self.any.load(Ordering::Acquire)
    }

    /// The events that the command must follow.
    pub fn before(&self, request: &Request<'_>) -> Result<Vec<TrackedEvent>> {
        if self.is_empty() {
            return Ok(Vec::new());
        }
        let is_implied = |user: &Id| *user == request.queue.id && request.queue.is_in_order();
        let mut users = Vec::new();
        request.uses.iter().for_each(|usage| users.append(&mut usage.users()));
        self.change(|ends| {
            ends.retain(|_, events| {
                while events.pop_if(|event| event.has_ended()).is_some() {}
                !events.is_empty()
            });
            let mut waits = Vec::new();
            for (_, events) in ends.iter().filter(|(it, _)| users.contains(it) && !is_implied(it)) {
                for event in events {
                    waits.push(event.try_clone()?.into());
                }
            }
            Ok(waits)
        })
    }

    /// For a queue whose commands have all ended.
    pub fn forget(&self, queue: Id) {
        self.change(|ends| ends.remove(&queue));
    }

    fn change<R>(&self, change: impl FnOnce(&mut FxHashMap<Id, Vec<OwnedEvent>>) -> R) -> R {
        let mut ends = self.ends.lock();
        let outcome = change(&mut ends);
        self.any.store(!ends.is_empty(), Ordering::Release);
        outcome
    }
}

impl Order {
    /// Makes later commands follow the queue's free commands so far, on the memory that it has used.
    pub(in crate::object) fn leave_unawaited(&self, queue: &OrderedQueue) {
        // A command that follows one which is held unseen would be held unseen too.
        if self.may_gates_hold_unseen() {
            return;
        }
        let state = self.state.write();
        if let Ok(record) = state.record(queue)
            && let Ok(events) = record.free_ends()
        {
            // A queue that is never flushed may never run the commands.
            let _ = record.flush();
            self.unawaited.change(|ends| ends.insert(queue.id, events));
        }
    }
}
