//! The sub-buffers of one buffer, on a driver with `Fault::OlderSubBufferCrashes`.
//!
//! A sub-buffer that was dropped may have to outlive later ones. Those of one range are therefore a single
//! object of the driver, so that a loop over some windows keeps one object for each window.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::id::Id;
use super::parts::{Part, PartSet};
use super::{Order, Reference};
use crate::error::Result;
use crate::object::handle::Owned;
use crate::sync::{Mutex, Rank};

/// The lock is held while the driver makes or frees one, so that their order is ours.
pub(in crate::object) struct Overlaps(Mutex<SubBuffers>);

#[derive(Default)]
struct SubBuffers {
    by_part: FxHashMap<Part, SubBuffer>,
    /// The keys of `by_part`.
    parts: PartSet,
}

struct SubBuffer {
    handle: Owned,
    /// A later sub-buffer has a greater id.
    age: Id,
    shares: usize,
}

/// One wrapper's claim on a sub-buffer. It may be dropped only once the wrapper's commands have ended.
struct Share(Arc<Overlaps>, Part);

impl Default for Overlaps {
    fn default() -> Self {
        Self(Mutex::new(Rank::Usage, SubBuffers::default()))
    }
}

impl Overlaps {
    /// The sub-buffer of `size` bytes at `start`, which `create` makes unless it exists. Drop the result
    /// with [`Order::drop_after_users`].
    pub fn share(
        self: &Arc<Self>,
        order: &Arc<Order>,
        (start, size): (usize, usize),
        create: impl FnOnce() -> Result<Owned>,
    ) -> Result<Reference> {
        let (part, all) = (Part { start, end: start + size }, &mut *self.0.lock());
        let raw = match all.by_part.get_mut(&part) {
            Some(known) => {
                known.shares += 1;
                known.handle.raw
            }
            None => {
                let handle = create()?;
                let raw = handle.raw;
                all.by_part.insert(part, SubBuffer { handle, age: Id::next(), shares: 1 });
                all.parts.insert(part);
                raw
            }
        };
        Ok(Reference::to(raw, Share(Arc::clone(self), part), order))
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let SubBuffers { by_part, parts } = &mut *self.0.0.lock();
        by_part.get_mut(&self.1).into_iter().for_each(|sub_buffer| sub_buffer.shares -= 1);
        let mut candidates = vec![self.1];
        while let Some(part) = candidates.pop() {
            let Some(age) = by_part.get(&part).filter(|it| it.shares == 0).map(|it| it.age) else {
                continue;
            };
            let mut neighbours = parts.overlapping(part);
            if neighbours.iter().all(|other| by_part[other].age <= age) {
                by_part.remove(&part);
                parts.remove(part);
                // The older ones may have been waiting for this one.
                candidates.append(&mut neighbours);
            }
        }
    }
}

impl std::fmt::Debug for Overlaps {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Overlaps").finish_non_exhaustive()
    }
}
