//! Who may be using some memory.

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
    host: HostUse,
}

#[derive(Debug, Default)]
enum HostUse {
    #[default]
    None,
    Mapped,
    Unmapping(Unmap),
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
        self.forget_ended_unmap();
        match &self.details.lock().host {
            HostUse::None => Ok(None),
            HostUse::Mapped => Err(Busy::MAPPED.into()),
            HostUse::Unmapping(Unmap { event, queue }) => {
                Ok(Some(Unmap { event: event.try_clone()?, queue: *queue }))
            }
        }
    }

    pub fn forget_ended_unmap(&self) {
        let host = &mut self.details.lock().host;
        if let HostUse::Unmapping(Unmap { event, .. }) = host
            && (event.is_failing() || event.handle().has_ended())
        {
            *host = HostUse::None;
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
        let Details { users, left_by_last_pruning, host } = &mut *self.details.lock();
        if users.len() >= FIRST_PRUNING.max(2 * *left_by_last_pruning) {
            users.retain(|user| exists(*user));
            *left_by_last_pruning = users.len();
        }
        users.insert(queue);
        users.extend(node);
        if matches!(host, HostUse::None) {
            self.last_user.store(node.unwrap_or(queue).0, Ordering::Relaxed);
        }
    }

    pub(super) fn users(&self) -> Vec<Id> {
        Vec::from_iter(self.details.lock().users.iter().copied())
    }

    /// Call it with the context's lock to oneself. Only an unmap lifts it.
    pub(super) fn begin_mapping(&self) {
        let mut details = self.details.lock();
        details.host = HostUse::Mapped;
        self.last_user.store(NOBODY, Ordering::Relaxed);
    }

    pub(super) fn end_mapping(&self, unmap: Unmap) {
        self.details.lock().host = HostUse::Unmapping(unmap);
    }

    /// For a mapping that the host has given up, and that the driver would not end.
    pub fn abandon_mapping(&self) {
        self.details.lock().host = HostUse::None;
    }
}
