//! Who may be using some memory.

use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use super::event::TrackedEvent;
use super::id::Id;
use super::parts::{Part, PartSet};
use crate::error::{Busy, Result};
use crate::sync::{Mutex, Rank};
use crate::types::ExecutionStatus;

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

/// What a buffer shares with its sub-buffers and images.
#[derive(Debug)]
struct Storage {
    /// Set while it is being zeroed, and from a map until the end of all unmaps. Most commands read
    /// nothing else.
    needs_check: AtomicBool,
    details: Mutex<Details>,
}

#[derive(Debug, Default)]
struct Details {
    /// The queues and nodes that have had a command on it, each with a part that covers those.
    users: FxHashMap<Id, Part>,
    left_by_last_pruning: usize,
    /// The fill that zeroes new memory, until it has completed.
    zeroing: Option<TrackedEvent>,
    mapped: PartSet,
    claimed: Vec<Part>,
    /// Each part's unmaps, numbered from old to new. An unmap follows the older ones that it
    /// overlaps, which matter again if a gate fails it.
    unmaps: FxHashMap<Part, VecDeque<(Id, Unmap)>>,
    /// The keys of `unmaps`.
    unmapped: PartSet,
}

#[derive(Debug)]
pub(super) struct Unmap {
    pub event: TrackedEvent,
    pub queue: Id,
}

/// Keeps maps away during a transfer that reaches the driver outside the context's lock, or in pieces.
pub(in crate::object) struct Claim<'a>(&'a Usage);

impl Unmap {
    fn has_ended(&self) -> bool {
        self.event.is_failing() || self.event.handle().has_ended()
    }
}

impl Details {
    /// Forgets the part's newest and oldest unmaps while they have ended. Says whether any is left.
    fn forget_ended_unmaps(&mut self, part: Part) -> bool {
        let Some(unmaps) = self.unmaps.get_mut(&part) else { return false };
        while unmaps.back().is_some_and(|(_, unmap)| unmap.has_ended()) {
            unmaps.pop_back();
        }
        while unmaps.len() > 1 && unmaps[0].1.has_ended() {
            unmaps.pop_front();
        }
        let is_any_left = !unmaps.is_empty();
        if !is_any_left {
            self.unmaps.remove(&part);
            self.unmapped.remove(part);
        }
        is_any_left
    }
}

impl Default for Usage {
    fn default() -> Self {
        let details = Mutex::new(Rank::Usage, Details::default());
        let storage = Arc::new(Storage { needs_check: AtomicBool::new(false), details });
        Self { last_user: NOBODY.into(), part: Part { start: 0, end: usize::MAX }, storage }
    }
}

impl Usage {
    /// For an object that is `size` bytes of the same storage.
    pub fn part(&self, start: usize, size: usize) -> Self {
        let part = Part { start, end: start.saturating_add(size) };
        Self { last_user: NOBODY.into(), part, storage: Arc::clone(&self.storage) }
    }

    pub(super) fn needs_check(&self) -> bool {
        self.storage.needs_check.load(Ordering::Acquire)
    }

    /// For new memory: makes every command on it wait for the fill that zeroes it.
    pub fn begin_zeroing(&self, fill: TrackedEvent) {
        self.storage.details.lock().zeroing = Some(fill);
        self.storage.needs_check.store(true, Ordering::Relaxed);
    }

    /// The fill that a command must follow. A fill that has failed stays an error, because the memory
    /// then holds somebody else's bytes.
    pub fn zeroing_under_way(&self) -> Result<Option<TrackedEvent>> {
        let zeroing = &mut self.storage.details.lock().zeroing;
        let Some(fill) = zeroing else { return Ok(None) };
        match fill.status()? {
            ExecutionStatus::Complete => Ok(zeroing.take().and(None)),
            ExecutionStatus::Failed(status) => Err(fill.failure(status)),
            _ => fill.try_clone().map(Some),
        }
    }

    pub fn is_being_zeroed(&self) -> bool {
        self.needs_check() && self.zeroing_under_way().is_ok_and(|fill| fill.is_some())
    }

    /// The unmaps that a command must follow. It is an error if the memory is mapped.
    pub(super) fn unmaps_under_way(&self) -> Result<Vec<Unmap>> {
        self.forget_ended_unmaps();
        let mut details = self.storage.details.lock();
        if !details.mapped.overlapping(self.part).is_empty() {
            return Err(Busy::Mapped.into());
        }
        self.newest_unmaps(&mut details)
    }

    /// The fill and the unmaps that have yet to end before another binding may use the memory.
    pub fn unfinished_changes(&self) -> Vec<TrackedEvent> {
        if !self.needs_check() {
            return Vec::new();
        }
        let mut changes = Vec::from_iter(self.zeroing_under_way().unwrap_or_default());
        for unmap in self.newest_unmaps(&mut self.storage.details.lock()).unwrap_or_default() {
            changes.push(unmap.event);
        }
        changes
    }

    /// Leaves out each unmap that a later one covers.
    fn newest_unmaps(&self, details: &mut Details) -> Result<Vec<Unmap>> {
        let mut newest = BinaryHeap::new();
        for part in details.unmapped.overlapping(self.part) {
            if details.forget_ended_unmaps(part) {
                newest.extend(details.unmaps[&part].back().map(|(number, _)| (*number, part)));
            }
        }
        let (mut later, mut unmaps) = (PartSet::default(), Vec::new());
        while let Some((_, part)) = newest.pop() {
            if !later.overlapping(part).iter().any(|other| other.covers(part))
                && let Some((_, Unmap { event, queue })) = details.unmaps[&part].back()
            {
                unmaps.push(Unmap { event: event.try_clone()?, queue: *queue });
                later.insert(part);
            }
            if part.covers(self.part) {
                break;
            }
        }
        Ok(unmaps)
    }

    pub fn forget_ended_unmaps(&self) {
        let details = &mut *self.storage.details.lock();
        while details.unmapped.first().is_some_and(|part| !details.forget_ended_unmaps(part)) {}
        if details.zeroing.is_none() && details.mapped.is_empty() && details.unmaps.is_empty() {
            // A command that reads this waits for no unmap, and must still see the unmaps' writes.
            self.storage.needs_check.store(false, Ordering::Release);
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

    pub fn has_one_user(&self) -> bool {
        self.storage.details.lock().users.len() == 1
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
        details.mapped.insert(self.part);
        self.storage.needs_check.store(true, Ordering::Relaxed);
    }

    pub(super) fn end_mapping(&self, unmap: Unmap) {
        let mut details = self.storage.details.lock();
        details.mapped.remove(self.part);
        details.unmapped.insert(self.part);
        details.unmaps.entry(self.part).or_default().push_back((Id::next(), unmap));
    }

    /// For a mapping that the driver would not begin, or would not end.
    pub fn abandon_mapping(&self) {
        self.storage.details.lock().mapped.remove(self.part);
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let claimed = &mut self.0.storage.details.lock().claimed;
        claimed.iter().position(|part| *part == self.0.part).map(|it| claimed.swap_remove(it));
    }
}
