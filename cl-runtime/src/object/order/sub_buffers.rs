//! The release of sub-buffers, for `Fault::SubBuffersRace`.
//!
//! Each command on the parent walks its sub-buffers. So one may be freed only while no thread
//! enqueues, and therefore only by us: not by the driver, when the last command on it ends.

use std::ffi::c_void;
use std::mem;

use super::{Order, Reference};
use crate::fault::Fault;
use crate::sync::{Mutex, Rank};
use crate::{Query, RawHandle, info, kind};

/// A buffer's sub-buffers that commands were still using at their drop. They go with a later one,
/// or with the buffer.
#[derive(Debug)]
pub(in crate::object) struct DroppedSubBuffers(Mutex<Vec<Reference>>);

impl Default for DroppedSubBuffers {
    fn default() -> Self {
        Self(Mutex::new(Rank::Leaf, Vec::new()))
    }
}

struct Memory<'a>(&'a Reference);

// SAFETY: it is made only of a sub-buffer's reference.
unsafe impl RawHandle<kind::Mem> for Memory<'_> {
    fn raw_handle(&self) -> *mut c_void {
        self.0.raw().0
    }
}

impl Order {
    pub(in crate::object) fn release_sub_buffer(
        &self,
        sub_buffer: Reference,
        siblings: &DroppedSubBuffers,
    ) {
        if !self.faults.has(Fault::SubBuffersRace) {
            return;
        }
        let _alone = self.state.write();
        let mut dropped = mem::take(&mut *siblings.0.lock());
        dropped.push(sub_buffer);
        let is_unused =
            |it: &mut Reference| info::CL_MEM_REFERENCE_COUNT::read(&Memory(it)) == Ok(1);
        dropped.extract_if(.., is_unused).for_each(Reference::release_now);
        *siblings.0.lock() = dropped;
    }
}
