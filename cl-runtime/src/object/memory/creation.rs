//! Where new memory comes from, and how it gets its first contents.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::{Memory, creation_flags, zeros};
use crate::error::Result;
use crate::fault::Fault;
use crate::ffi::{self, Raw};
use crate::object::action::{Action, Area, Direction, Form, HostArea};
use crate::object::handle::Owned;
use crate::object::order::{Checkpoint, IfBusy, Recipe, Reference, Shape};
use crate::object::staging::{HostRows, Lane};
use crate::object::{Context, Device};
use crate::types::{MemFlags, MemObjectType};

/// Below this size, the driver has copied the host's bytes before a command would have begun.
const SMALLEST_FOR_A_COMMAND: usize = 256 << 10;

#[derive(Clone, Copy)]
pub(super) enum Contents<'a> {
    CopyOf(&'a [u8]),
    Zeros,
    /// The caller writes the memory before anything reads it.
    Any,
}

/// The driver's call that makes the memory, from its flags, its size and the bytes to copy, which may be null.
pub(super) type Allocate<'a> = &'a dyn Fn(u64, usize, *const c_void) -> Result<Reference>;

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
            _ if self.recipe.size == 0 => self.empty(),
            Contents::CopyOf(bytes) if self.suits_a_write() => self.written(bytes),
            Contents::CopyOf(bytes) => self.copied_by_driver(bytes),
            Contents::Zeros | Contents::Any if self.suits_commands() => {
                let (memory, earlier) = self.reused_or_new(IfBusy::Take)?;
                // Not even memory that nobody should read may show what an earlier owner left.
                if matches!(contents, Contents::Zeros) || earlier.is_some() {
                    let (order, all) = (self.context.order(), self.recipe.area(memory.raw()));
                    // SAFETY: the memory has had no command of its new owner, and the devices can fill it.
                    unsafe { order.zero_later(memory.usage(), all, earlier.unwrap_or_default()) };
                    memory.is_written_first.store(true, Ordering::Relaxed);
                }
                Ok(memory)
            }
            Contents::Zeros => self.copied_by_driver(&zeros(self.recipe.size)?),
            Contents::Any => self.allocated(ptr::null()),
        }
    }

    /// OpenCL has no empty memory, so one byte stands in, which no command names.
    fn empty(&self) -> Result<Arc<Memory>> {
        let one_byte = Self { recipe: Recipe { size: 1, ..self.recipe }, ..*self };
        let host: *const u8 = if self.recipe.is_svm() { ptr::null() } else { &0 };
        let mut memory = Memory::with_handle(
            one_byte.allocate(host.cast())?,
            self.context,
            None,
            0,
            self.recipe.flags,
        );
        (memory.is_svm, memory.argument) = (self.recipe.is_svm(), Raw::NULL);
        Ok(Arc::new(memory))
    }

    /// Whether a command is a better way to write the memory than a copy inside the driver's call.
    fn suits_commands(&self) -> bool {
        let is_better = self.recipe.size >= SMALLEST_FOR_A_COMMAND
            || self.context.order().faults().has(Fault::FirstUseBlocks);
        self.recipe.is_svm() || is_better && self.takes_commands && self.context.can_call(1, 2)
    }

    /// With several devices, a write would put the memory on one that may never use it.
    fn suits_a_write(&self) -> bool {
        let order = self.context.order();
        let needs_drivers_copy =
            MemFlags::COPY_HOST_PTR | MemFlags::HOST_READ_ONLY | MemFlags::HOST_NO_ACCESS;
        // Unless that was seen to be otherwise, a write may have to wait until a kernel has ended.
        let would_wait = || !order.faults().has(Fault::FirstUseBlocks) && order.may_be_busy();
        self.suits_commands()
            && self.context.devices().len() == 1
            && !self.recipe.flags.intersects(needs_drivers_copy)
            && !would_wait()
    }

    fn written(&self, bytes: &[u8]) -> Result<Arc<Memory>> {
        let (memory, _) = self.reused_or_new(IfBusy::Leave)?;
        let (all, device) = (self.recipe.area(memory.raw()), &self.context.devices()[0]);
        memory.is_written_first.store(true, Ordering::Relaxed);
        let start = Raw(bytes.as_ptr().cast_mut().cast());
        // SAFETY: no command is using the memory, and the bytes outlive the write.
        unsafe {
            if self.stage(device, all, HostRows::run(start, bytes.len())).is_none() {
                let write = Action::Transfer(Direction::Write, &all, HostArea::at(start));
                self.context.order().run_aside(device, &write)?;
            }
        }
        Ok(memory)
    }

    /// Gives `None` if the plain way is better, or is to give the error.
    ///
    /// # Safety
    /// As for `Lane::carry`.
    unsafe fn stage(&self, device: &Device, all: Area, host: HostRows) -> Option<()> {
        let is_line_array =
            matches!(self.recipe.shape, Shape::Image(MemObjectType::IMAGE1D_ARRAY, ..));
        let suits = |lane: &&Arc<Lane>| {
            lane.can_stage(self.recipe.flags, is_line_array) && lane.wants(Direction::Write, &host)
        };
        let lane = self.context.lane(device).filter(suits)?;
        // SAFETY: as the caller promises, and the scratch memory outlives the copy.
        unsafe {
            if all.form == Form::Range {
                return lane.carry(Direction::Write, all, host).ok().map(drop);
            }
            // The copy would have to wait for compute units while a kernel runs.
            let scratch =
                (!self.context.order().may_be_busy()).then(|| lane.scratch_for(&all))??;
            lane.carry(Direction::Write, scratch.area, host).ok()?;
            self.context
                .order()
                .run_aside(device, &Action::Copy { from: &scratch.area, into: &all })
                .ok()
        }
    }

    /// Memory that the context may keep after its drop. If it is reused, it comes with the checkpoints
    /// behind its earlier commands.
    fn reused_or_new(&self, if_busy: IfBusy) -> Result<(Arc<Memory>, Option<Vec<Checkpoint>>)> {
        // Among several devices, reused memory would bring its old bytes from one to the next.
        let recipe = (self.context.devices().len() == 1).then_some(self.recipe);
        let spare = recipe.and_then(|recipe| self.context.order().take_spare(&recipe, if_busy));
        let (handle, earlier) = match spare {
            Some(spare) => (spare.handle, Some(spare.earlier)),
            None => (self.allocate(ptr::null())?, None),
        };
        Ok((self.memory(handle, recipe), earlier))
    }

    fn allocated(&self, host: *const c_void) -> Result<Arc<Memory>> {
        Ok(self.memory(self.allocate(host)?, None))
    }

    fn memory(&self, handle: Reference, recipe: Option<Recipe>) -> Arc<Memory> {
        let Recipe { flags, size, .. } = self.recipe;
        let mut memory = Memory::with_handle(handle, self.context, None, size, flags);
        (memory.is_svm, memory.recipe) = (self.recipe.is_svm(), recipe);
        Arc::new(memory)
    }

    fn allocate(&self, host: *const c_void) -> Result<Reference> {
        let (order, flags) = (self.context.order(), creation_flags(self.recipe.flags, host)?);
        order.make_room_for(self.recipe.size);
        order.with_room(|| (self.allocate)(flags, self.recipe.size, host))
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
