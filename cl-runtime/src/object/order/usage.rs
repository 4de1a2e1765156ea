//! Who may be using some memory.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use rustc_hash::FxHashSet;

use super::event::{Id, TrackedEvent};
use crate::error::{Busy, Result};
use crate::sync::{Mutex, Rank};

const NOBODY: u64 = 0;

/// Users are first checked for being gone when there are this many.
const FIRST_PRUNING: usize = 8;

/// A buffer shares it with its sub-buffers, because they alias it.
#[derive(Debug)]
pub(in crate::object) struct Usage {
    /// One of `users`, which need not be noted again. It is `NOBODY` from a map until the end of
    /// its unmap, so most commands read nothing else.
    last_user: AtomicU64,
    /// They reach the driver outside the context's lock.
    pub(super) blocking_transfers: AtomicUsize,
    details: Mutex<Details>,
}

#[derive(Debug, Default)]
struct Details {
    /// The queues and nodes that have had a command on it.
    users: FxHashSet<Id>,
    left_by_last_pruning: usize,
    is_mapped: bool,
    /// Each follows the one before it, which matters again if a gate fails the later one.
    unmaps: VecDeque<Unmap>,
}

#[derive(Debug)]
pub(super) struct Unmap {
    pub event: TrackedEvent,
    pub queue: Id,
}

impl Default for Usage {
    fn default() -> Self {
        Self {
            last_user: AtomicU64::new(NOBODY),
            blocking_transfers: AtomicUsize::new(0),
            details: Mutex::new(Rank::Usage, Details::default()),
        }
    }
}

impl Usage {
    #[inline]
    pub(super) fn may_be_with_host(&self) -> bool {
        self.last_user.load(Ordering::Relaxed) == NOBODY
    }

    /// The unmap that a command must follow. It is an error if the memory is mapped.
    pub(super) fn unmap_under_way(&self) -> Result<Option<Unmap>> {
        self.forget_ended_unmaps();
        let details = self.details.lock();
        if details.is_mapped {
            return Err(Busy::MAPPED.into());
        }
        let Some(Unmap { event, queue }) = details.unmaps.back() else { return Ok(None) };
        Ok(Some(Unmap { event: event.try_clone()?, queue: *queue }))
    }

    pub fn forget_ended_unmaps(&self) {
        let unmaps = &mut self.details.lock().unmaps;
        let has_ended = |it: &Unmap| it.event.is_failing() || it.event.handle().has_ended();
        while unmaps.back().is_some_and(has_ended) {
            unmaps.pop_back();
        }
        while unmaps.front().is_some_and(has_ended) {
            unmaps.pop_front();
        }
    }

    /// Notes a command of `queue`, which is in `node` if it is held.
    #[inline(always)]
    pub(super) fn note(&self, queue: Id, node: Option<Id>, exists: impl Fn(Id) -> bool) {
        if self.last_user.load(Ordering::Relaxed) != node.unwrap_or(queue).0 {
            self.note_new(queue, node, &exists);
        }
    }

    #[inline(never)]
    fn note_new(&self, queue: Id, node: Option<Id>, exists: &dyn Fn(Id) -> bool) {
        let Details { users, left_by_last_pruning, is_mapped, unmaps } = &mut *self.details.lock();
        if users.len() >= FIRST_PRUNING.max(2 * *left_by_last_pruning) {
            users.retain(|user| exists(*user));
            *left_by_last_pruning = users.len();
        }
        users.insert(queue);
        users.extend(node);
        if !*is_mapped && unmaps.is_empty() {
            self.last_user.store(node.unwrap_or(queue).0, Ordering::Relaxed);
        }
    }

    pub(super) fn users(&self) -> Vec<Id> {
        Vec::from_iter(self.details.lock().users.iter().copied())
    }

    /// Call it with the context's lock to oneself. Only an unmap lifts it.
    pub(super) fn begin_mapping(&self) {
        let mut details = self.details.lock();
        details.is_mapped = true;
        self.last_user.store(NOBODY, Ordering::Relaxed);
    }

    pub(super) fn end_mapping(&self, unmap: Unmap) {
        let mut details = self.details.lock();
        details.is_mapped = false;
        details.unmaps.push_back(unmap);
    }

    /// For a mapping that the host has given up, and that the driver would not end.
    pub fn abandon_mapping(&self) {
        self.details.lock().is_mapped = false;
    }
}
