//! The release of sub-buffers, for `Fault::SubBuffersRace`, and of their parents.
//!
//! Each command on the parent walks its sub-buffers. So one may be freed only while no thread
//! enqueues, and therefore only by us: not by the driver, when the last command on it ends.

use std::mem;
use std::sync::Arc;

use super::aging::AGING;
use super::checkpoint::Checkpoint;
use super::spares::schedule_check;
use super::{Order, Reference, Usage};
use crate::fault::Fault;
use crate::object::handle::Borrowed;
use crate::query::read::once;
use crate::sync::{Mutex, Rank};
use crate::{info, kind};

/// A buffer's sub-buffers that commands were still using at their drop. They go with a later one,
/// or with the buffer.
#[derive(Debug)]
pub(in crate::object) struct DroppedSubBuffers(Mutex<InUse>);

#[derive(Debug, Default)]
struct InUse {
    references: Vec<Reference>,
    /// The drops until all are checked again, which keeps the cost of one constant.
    until_pruning: usize,
    has_had_any: bool,
}

impl Default for DroppedSubBuffers {
    fn default() -> Self {
        Self(Mutex::new(Rank::Leaf, InUse::default()))
    }
}

impl Order {
    pub(in crate::object) fn release_sub_buffer(
        &self,
        sub_buffer: Reference,
        siblings: &DroppedSubBuffers,
    ) {
        if !self.faults.has(Fault::SubBuffersRace) {
            siblings.0.lock().has_had_any = true;
            return;
        }
        let _alone = self.state.write();
        let InUse { mut references, until_pruning, .. } = mem::take(&mut *siblings.0.lock());
        let first_to_check = if until_pruning == 0 { 0 } else { references.len() };
        references.push(sub_buffer);
        let is_unused = |it: &mut Reference| {
            // SAFETY: the reference is to a sub-buffer.
            let memory = unsafe { Borrowed::<kind::Mem>::unchecked(it.raw()) };
            once(info::CL_MEM_REFERENCE_COUNT, &memory) == Ok(1)
        };
        references.extract_if(first_to_check.., is_unused).for_each(Reference::release_now);
        let until_pruning = until_pruning.checked_sub(1).unwrap_or(references.len());
        *siblings.0.lock() = InUse { references, until_pruning, has_had_any: true };
    }

    /// Whether the driver may have made hidden parts of the buffer, which do not keep it alive.
    pub(in crate::object) fn must_age(&self, sub_buffers: &DroppedSubBuffers) -> bool {
        self.faults.has(Fault::HiddenPartsAreNotKept) && sub_buffers.0.lock().has_had_any
    }

    /// `unseen` is behind any commands that the usage does not list.
    pub(in crate::object) fn release_once_aged(
        self: &Arc<Self>,
        usage: &Usage,
        unseen: &[Checkpoint],
        parent: Reference,
    ) {
        self.drop_after_users(usage, unseen, AgeOnDrop(Some(parent)));
    }
}

/// A command's event has ended a moment before the driver lets go of the command's memory.
struct AgeOnDrop(Option<Reference>);

impl Drop for AgeOnDrop {
    fn drop(&mut self) {
        AGING.add(Box::new(self.0.take()));
        schedule_check();
    }
}
