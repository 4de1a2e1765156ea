//! Who may be using some memory.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use super::event::TrackedEvent;
use super::id::Id;
use crate::error::{Busy, Result};
use crate::sync::{Mutex, Rank};

const NOBODY: u64 = 0;

/// Users are first checked for being gone when there are this many.
const FIRST_PRUNING: usize = 8;

/// One memory object's part of a storage. Objects get in each other's way where their parts overlap.
#[derive(Debug)]
pub(in crate::object) struct Usage {
    /// A user of this part, which need not be noted again.
    last_user: AtomicU64,
    part: Part,
    storage: Arc<Storage>,
}

/// A range of bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Part {
    start: usize,
    end: usize,
}

/// What a buffer shares with its sub-buffers and images.
#[derive(Debug)]
struct Storage {
    /// Set from a map until the end of all unmaps, so most commands read nothing else.
    is_with_host: AtomicBool,
    details: Mutex<Details>,
}

#[derive(Debug, Default)]
struct Details {
    /// The queues and nodes that have had a command on it, each with a part that covers those.
    users: FxHashMap<Id, Part>,
    left_by_last_pruning: usize,
    mapped: Vec<Part>,
    claimed: Vec<Part>,
    /// Each follows those before it that it overlaps, which matter again if a gate fails it.
    unmaps: VecDeque<(Part, Unmap)>,
}

#[derive(Debug)]
pub(super) struct Unmap {
    pub event: TrackedEvent,
    pub queue: Id,
}

/// Keeps maps away during a transfer that reaches the driver outside the context's lock, or in pieces.
pub(in crate::object) struct Claim<'a>(&'a Usage);

impl Part {
    fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    fn covers(self, other: Self) -> bool {
        self.with(other) == self
    }

    fn with(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    fn remove_from(self, parts: &mut Vec<Self>) {
        parts.iter().position(|part| *part == self).map(|index| parts.swap_remove(index));
    }
}

impl Unmap {
    fn has_ended(&self) -> bool {
        self.event.is_failing() || self.event.handle().has_ended()
    }
}

impl Default for Usage {
    fn default() -> Self {
        let details = Mutex::new(Rank::Usage, Details::default());
        let storage = Arc::new(Storage { is_with_host: AtomicBool::new(false), details });
        Self { last_user: NOBODY.into(), part: Part { start: 0, end: usize::MAX }, storage }
    }
}

impl Usage {
    /// For an object that is `size` bytes of the same storage.
    pub fn part(&self, start: usize, size: usize) -> Self {
        let part = Part { start, end: start.saturating_add(size) };
        Self { last_user: NOBODY.into(), part, storage: Arc::clone(&self.storage) }
    }

    #[inline]
    pub(super) fn may_be_with_host(&self) -> bool {
        self.storage.is_with_host.load(Ordering::Acquire)
    }

    /// The unmaps that a command must follow. It is an error if the memory is mapped.
    pub(super) fn unmaps_under_way(&self) -> Result<Vec<Unmap>> {
        self.forget_ended_unmaps();
        let details = self.storage.details.lock();
        if details.mapped.iter().any(|part| part.overlaps(self.part)) {
            return Err(Busy::MAPPED.into());
        }
        let (mut parts, mut unmaps) = (Vec::<Part>::new(), Vec::new());
        for (part, unmap) in details.unmaps.iter().rev() {
            let is_followed = parts.iter().any(|later| later.covers(*part));
            if part.overlaps(self.part) && !is_followed && !unmap.has_ended() {
                unmaps.push(Unmap { event: unmap.event.try_clone()?, queue: unmap.queue });
                if part.covers(self.part) {
                    break;
                }
                parts.push(*part);
            }
        }
        Ok(unmaps)
    }

    pub fn forget_ended_unmaps(&self) {
        let Details { unmaps, mapped, .. } = &mut *self.storage.details.lock();
        while unmaps.back().is_some_and(|(_, unmap)| unmap.has_ended()) {
            unmaps.pop_back();
        }
        while unmaps.front().is_some_and(|(_, unmap)| unmap.has_ended()) {
            unmaps.pop_front();
        }
        if mapped.is_empty() && unmaps.is_empty() {
            // A command that reads this waits for no unmap, and must still see the unmaps' writes.
            self.storage.is_with_host.store(false, Ordering::Release);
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
        let Details { users, left_by_last_pruning, .. } = &mut *self.storage.details.lock();
        if users.len() >= FIRST_PRUNING.max(2 * *left_by_last_pruning) {
            users.retain(|user, _| exists(*user));
            *left_by_last_pruning = users.len();
        }
        for user in node.into_iter().chain([queue]) {
            let part = users.entry(user).or_insert(self.part);
            *part = part.with(self.part);
        }
        self.last_user.store(node.unwrap_or(queue).0, Ordering::Relaxed);
    }

    pub(super) fn users(&self) -> Vec<Id> {
        let users = &self.storage.details.lock().users;
        users.iter().filter(|(_, part)| part.overlaps(self.part)).map(|(id, _)| *id).collect()
    }

    /// Take it before the transfer's first check, or under the same lock.
    pub fn claim(&self) -> Claim<'_> {
        self.storage.details.lock().claimed.push(self.part);
        Claim(self)
    }

    pub(super) fn is_claimed(&self) -> bool {
        self.storage.details.lock().claimed.iter().any(|part| part.overlaps(self.part))
    }

    /// Call it with the context's lock to oneself. Only an unmap lifts it.
    pub(super) fn begin_mapping(&self) {
        let mut details = self.storage.details.lock();
        details.mapped.push(self.part);
        self.storage.is_with_host.store(true, Ordering::Relaxed);
    }

    pub(super) fn end_mapping(&self, unmap: Unmap) {
        let mut details = self.storage.details.lock();
        self.part.remove_from(&mut details.mapped);
        details.unmaps.push_back((self.part, unmap));
    }

    /// For a mapping that the host has given up, and that the driver would not end.
    pub fn abandon_mapping(&self) {
        self.part.remove_from(&mut self.storage.details.lock().mapped);
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.part.remove_from(&mut self.0.storage.details.lock().claimed);
    }
}
