//! The sub-buffers of one buffer, on a driver with `Fault::OlderSubBufferCrashes`.
//!
//! A sub-buffer that was dropped may have to outlive later ones. Those of one range are therefore a single
//! object of the driver, so that a loop over some windows keeps one object for each window.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::id::Id;
use super::parts::{Part, PartSet};
use super::{Order, Reference, Usage};
use crate::error::Result;
use crate::fault::Fault;
use crate::ffi::Raw;
use crate::object::handle::Owned;
use crate::sync::{Mutex, Rank};

/// The parent's side of its sub-buffers. Call [`close`](Self::close) when the parent is dropped.
pub(in crate::object) struct Overlaps(Arc<Family>);

struct Family {
    order: Arc<Order>,
    storage: Usage,
    /// The lock is held while the driver makes or frees a sub-buffer, so that the driver's order is ours.
    sub_buffers: Mutex<SubBuffers>,
}

#[derive(Default)]
struct SubBuffers {
    by_part: FxHashMap<Part, SubBuffer>,
    /// The keys of `by_part`.
    parts: PartSet,
    /// While this is set, no sub-buffer is released.
    are_kept: bool,
}

struct SubBuffer {
    handle: Owned,
    /// A later sub-buffer has a greater id.
    age: Id,
    shares: usize,
}

/// One wrapper's claim on a sub-buffer. It may be dropped only once the wrapper's commands have ended.
struct Share(Arc<Family>, Part);

/// Releases the sub-buffers that were kept for as long as their parent.
struct Keeper(Arc<Family>);

impl Overlaps {
    /// `is_written_first` says that a command on the whole parent comes before those on its sub-buffers.
    pub fn new(order: &Arc<Order>, usage: &Usage, is_written_first: bool) -> Self {
        // With several devices, that command is on only one of them.
        let is_on_device = is_written_first && order.devices.len() == 1;
        let are_kept = order.faults.has(Fault::UnusedParentLosesWrites) && !is_on_device;
        Self(Arc::new(Family {
            order: Arc::clone(order),
            storage: usage.part(0, usize::MAX),
            sub_buffers: Mutex::new(Rank::Usage, SubBuffers { are_kept, ..SubBuffers::default() }),
        }))
    }

    /// The sub-buffer of `size` bytes at `start`, which `create` makes unless it exists. Drop the result
    /// with [`Order::drop_after_users`].
    pub fn share(
        &self,
        (start, size): (usize, usize),
        create: impl FnOnce() -> Result<Owned>,
    ) -> Result<Reference> {
        let (Self(family), part) = (self, Part { start, end: start + size });
        let known = family.sub_buffers.lock().share_known(part);
        let raw = known.map_or_else(|| family.change(part, |all| all.share(part, create)), Ok)?;
        Ok(Reference::to(raw, Share(Arc::clone(family), part), &family.order))
    }

    pub fn close(self) {
        let Self(family) = &self;
        if family.sub_buffers.lock().are_kept {
            let keeper = Reference::to(Raw::NULL, Keeper(Arc::clone(family)), &family.order);
            family.order.drop_after_users(&family.storage, &[], keeper);
        }
    }
}

impl Family {
    /// Runs `change`, which may make or free the driver's sub-buffer of `part`.
    fn change<T>(&self, part: Part, change: impl FnOnce(&mut SubBuffers) -> T) -> T {
        let usage = self.storage.part(part.start, part.end - part.start);
        self.order.between_submissions(&usage, || change(&mut self.sub_buffers.lock()))
    }

    /// Releases those of the candidates that may go, and then the older ones that waited for them.
    fn release_unshared(&self, mut candidates: Vec<Part>) {
        while let Some(part) = candidates.pop() {
            let may_release = self.sub_buffers.lock().may_release(part);
            if may_release {
                candidates.extend(self.change(part, |all| all.release(part)));
            }
        }
    }
}

impl SubBuffers {
    fn share_known(&mut self, part: Part) -> Option<Raw> {
        let known = self.by_part.get_mut(&part)?;
        known.shares += 1;
        Some(known.handle.raw)
    }

    fn share(&mut self, part: Part, create: impl FnOnce() -> Result<Owned>) -> Result<Raw> {
        if let Some(raw) = self.share_known(part) {
            return Ok(raw);
        }
        let handle = create()?;
        let raw = handle.raw;
        self.by_part.insert(part, SubBuffer { handle, age: Id::next(), shares: 1 });
        self.parts.insert(part);
        Ok(raw)
    }

    fn may_release(&self, part: Part) -> bool {
        let is_newest =
            |age| self.parts.overlapping(part).iter().all(|other| self.by_part[other].age <= age);
        !self.are_kept
            && self.by_part.get(&part).is_some_and(|it| it.shares == 0 && is_newest(it.age))
    }

    /// Releases the sub-buffer if it may go, and then returns the ones that it overlapped.
    fn release(&mut self, part: Part) -> Vec<Part> {
        if !self.may_release(part) {
            return Vec::new();
        }
        self.by_part.remove(&part);
        self.parts.remove(part);
        self.parts.overlapping(part)
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let Self(family, part) = self;
        family.sub_buffers.lock().by_part.entry(*part).and_modify(|it| it.shares -= 1);
        family.release_unshared(vec![*part]);
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let mut all = self.0.sub_buffers.lock();
        all.are_kept = false;
        let parts = Vec::from_iter(all.by_part.keys().copied());
        drop(all);
        self.0.release_unshared(parts);
    }
}

impl std::fmt::Debug for Overlaps {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Overlaps").finish_non_exhaustive()
    }
}
