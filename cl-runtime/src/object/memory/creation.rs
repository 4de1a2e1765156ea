//! How new memory gets its first contents.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use super::{Memory, creation_flags, zeros};
use crate::error::Result;
use crate::fault::Fault;
use crate::ffi::{self, Raw};
use crate::object::Context;
use crate::object::action::{Action, Area};
use crate::object::handle::Owned;
use crate::object::order::{Recipe, Reference, Shape};

/// Below this size, the driver has copied the host's bytes before a command would have begun.
const SMALLEST_FOR_A_COMMAND: usize = 256 << 10;

#[derive(Clone, Copy)]
pub(super) enum Contents<'a> {
    CopyOf(&'a [u8]),
    Zeros,
    /// The caller writes the memory before anything reads it.
    Any,
}

/// The driver's call that makes the memory, from its flags and the bytes to copy, which may be null.
pub(super) type Allocate<'a> = &'a dyn Fn(u64, *const c_void) -> Result<Reference>;

/// Memory that is about to be made.
pub(super) struct Creation<'a> {
    pub context: &'a Context,
    pub recipe: Recipe,
    pub allocate: Allocate<'a>,
    /// Whether every device survives a fill of such memory, if it has that command at all.
    pub takes_commands: bool,
}

/// # Safety
/// The caller gives up one reference to `raw`, a memory object of `context`.
pub(super) unsafe fn reference(context: &Context, raw: Raw) -> Reference {
    // SAFETY: as the caller promises.
    context.reference(unsafe { Owned::new(raw, ffi::clReleaseMemObject) })
}

impl Creation<'_> {
    /// # Safety
    /// `allocate` makes what the recipe says, and reads at most its size. Bytes to copy have that size.
    pub unsafe fn make(&self, contents: Contents<'_>) -> Result<Arc<Memory>> {
        match contents {
            Contents::CopyOf(bytes) => self.copied_by_driver(bytes),
            Contents::Zeros if self.suits_commands() => {
                let memory = self.allocated(ptr::null())?;
                let all = self.recipe.area(memory.raw());
                // SAFETY: the memory is new, and the devices can fill it.
                unsafe { self.context.order().zero_later(memory.usage(), all) };
                Ok(memory)
            }
            Contents::Zeros => self.copied_by_driver(&zeros(self.recipe.size)?),
            Contents::Any => self.allocated(ptr::null()),
        }
    }

    /// Whether a command is a better way to write the memory than a copy inside the driver's call.
    fn suits_commands(&self) -> bool {
        let is_better = self.recipe.size >= SMALLEST_FOR_A_COMMAND
            || self.context.order().faults().has(Fault::FirstUseBlocks);
        self.recipe.shape == Shape::Svm
            || is_better && self.takes_commands && self.context.can_call(1, 2)
    }

    fn allocated(&self, host: *const c_void) -> Result<Arc<Memory>> {
        let Recipe { shape, flags, size } = self.recipe;
        let handle = self.allocate(host)?;
        Ok(Memory::with_handle(handle, shape == Shape::Svm, self.context, None, size, flags))
    }

    fn allocate(&self, host: *const c_void) -> Result<Reference> {
        let flags = creation_flags(self.recipe.flags, host)?;
        self.context.order().with_room(|| (self.allocate)(flags, host))
    }

    fn copied_by_driver(&self, bytes: &[u8]) -> Result<Arc<Memory>> {
        let (order, host) = (self.context.order(), bytes.as_ptr().cast());
        if self.recipe.shape != Shape::Buffer || !order.faults().has(Fault::SubBufferRereadsHost) {
            return self.allocated(host);
        }
        let (first, memory) = (self.allocate(host)?, self.allocated(ptr::null())?);
        let [from, into] = [first.raw(), memory.raw()].map(|it| Area::range(it, 0, bytes.len()));
        let copy = Action::Copy { from: &from, into: &into };
        // SAFETY: the copy writes all of the buffer, and both objects live until it has ended.
        unsafe { order.run_aside(&self.context.devices()[0], &copy) }.map(|()| memory)
    }
}
