//! Who may be using some memory.

use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use super::blank::Blank;
use super::event::TrackedEvent;
use super::id::Id;
use super::parts::{Part, PartSet};
use crate::error::{Busy, Result};
use crate::sync::{Mutex, Rank};
use crate::types::ExecutionStatus;

const NOBODY: u64 = 0;

/// Users are first checked for being gone when there are this many.
const FIRST_PRUNING: usize = 8;

const LAUNCHES_PER_LOOK: u8 = 8;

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
    /// Set until new memory has been zeroed, and from a map until the end of all unmaps. Most commands
    /// read nothing else.
    needs_check: AtomicBool,
    /// Locked while the command that ends the blankness is being enqueued.
    blank: Mutex<Option<Blank>>,
    details: Mutex<Details>,
}

#[derive(Debug, Default)]
struct Details {
    /// The queues and nodes that have had a command on it, each with a part that covers those.
    users: FxHashMap<Id, Part>,
    left_by_last_pruning: usize,
    is_blank: bool,
    /// The command that zeroes or overwrites blank memory, until that command has completed.
    first_write: Option<Change>,
    /// Counts the launches that have had to be checked.
    launches: u8,
    mapped: PartSet,
    claimed: Vec<Part>,
    /// Each part's unmaps, numbered from old to new. An unmap follows the older ones that it
    /// overlaps, which matter again if a gate fails it.
    unmaps: FxHashMap<Part, VecDeque<(Id, Change)>>,
    /// The keys of `unmaps`.
    unmapped: PartSet,
}

/// A command that later ones must follow without naming it: an unmap, or the first write.
#[derive(Debug)]
pub(super) struct Change {
    pub event: TrackedEvent,
    pub queue: Id,
}

/// Marks memory whose command reaches the driver outside the context's lock, or in pieces. It keeps maps away.
pub(in crate::object) struct Claim<'a>(&'a Usage);

impl Change {
    fn try_clone(&self) -> Result<Self> {
        Ok(Self { event: self.event.try_clone()?, queue: self.queue })
    }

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
        let blank = Mutex::new(Rank::Blank, None);
        let storage = Arc::new(Storage { needs_check: AtomicBool::new(false), blank, details });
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

    /// For memory that has had no command: makes its first one find zeros.
    pub(super) fn make_blank(&self, blank: Blank) {
        *self.storage.blank.lock() = Some(blank);
        self.storage.details.lock().is_blank = true;
        self.storage.needs_check.store(true, Ordering::Relaxed);
    }

    pub(super) fn blank(&self) -> &Mutex<Option<Blank>> {
        &self.storage.blank
    }

    /// Makes every later command wait for `write`, which covers all of the blank memory.
    pub(super) fn begin_first_write(&self, write: Change) {
        let mut details = self.storage.details.lock();
        (details.is_blank, details.first_write) = (false, Some(write));
    }

    /// The first write, if a command must still follow it. One that has failed stays an error, because
    /// the memory then holds somebody else's bytes.
    pub(super) fn first_write_under_way(&self) -> Result<Option<Change>> {
        let first_write = &mut self.storage.details.lock().first_write;
        let Some(write) = first_write else { return Ok(None) };
        match write.event.status()? {
            ExecutionStatus::Complete => Ok(first_write.take().and(None)),
            ExecutionStatus::Failed(status) => Err(write.event.failure(status)),
            _ => write.try_clone().map(Some),
        }
    }

    pub(super) fn queue_of_first_write(&self) -> Option<Id> {
        self.storage.details.lock().first_write.as_ref().map(|write| write.queue)
    }

    /// For a launch that is behind the first write anyway: whether to ask the driver about that write.
    /// The question costs NVIDIA a tenth of a launch, and memory that is used a few times never gains by it.
    pub(super) fn is_first_write_due_for_a_look(&self, queue: Id) -> bool {
        let details = &mut *self.storage.details.lock();
        details.launches = details.launches.wrapping_add(1);
        details.first_write.as_ref().is_some_and(|write| {
            write.queue != queue || details.launches.is_multiple_of(LAUNCHES_PER_LOOK)
        })
    }

    /// For the drop of the whole storage: the first write, unless its queue is among the users.
    pub(super) fn take_first_write(&self) -> Option<Change> {
        let Details { first_write, users, .. } = &mut *self.storage.details.lock();
        first_write.take_if(|write| !users.contains_key(&write.queue))
    }

    /// The unmaps that a command must follow. It is an error if the memory is mapped.
    pub(super) fn unmaps_under_way(&self) -> Result<Vec<Change>> {
        self.forget_ended_unmaps();
        let mut details = self.storage.details.lock();
        if !details.mapped.overlapping(self.part).is_empty() {
            return Err(Busy::Mapped.into());
        }
        self.newest_unmaps(&mut details)
    }

    /// The unmaps that have yet to end before another binding may use the memory.
    pub(super) fn unfinished_unmaps(&self) -> Vec<Change> {
        self.newest_unmaps(&mut self.storage.details.lock()).unwrap_or_default()
    }

    /// Leaves out each unmap that a later one covers.
    fn newest_unmaps(&self, details: &mut Details) -> Result<Vec<Change>> {
        let mut newest = BinaryHeap::new();
        for part in details.unmapped.overlapping(self.part) {
            if details.forget_ended_unmaps(part) {
                newest.extend(details.unmaps[&part].back().map(|(number, _)| (*number, part)));
            }
        }
        let (mut later, mut unmaps) = (PartSet::default(), Vec::new());
        while let Some((_, part)) = newest.pop() {
            if !later.overlapping(part).iter().any(|other| other.covers(part))
                && let Some((_, unmap)) = details.unmaps[&part].back()
            {
                unmaps.push(unmap.try_clone()?);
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
        let is_written = !details.is_blank && details.first_write.is_none();
        if is_written && details.mapped.is_empty() && details.unmaps.is_empty() {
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

    pub(super) fn end_mapping(&self, unmap: Change) {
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
