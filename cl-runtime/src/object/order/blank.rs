//! Memory that has had no command yet, and that must look like zeros to its first one.

use super::checkpoint::Checkpoint;
use crate::fault::Fault;
use crate::ffi::Raw;
use crate::object::Device;
use crate::object::action::{Action, Area, Direction, Form, HostArea};

const LARGEST_INLINE_WRITE: usize = 8 << 10;

/// Whether NVIDIA's driver takes the bytes of a write along with the command. Such a write is faster than a
/// fill, and faster if its call does not block.
pub(super) fn is_inline_write(area: &Area) -> bool {
    area.form == Form::Range && area.bytes <= LARGEST_INLINE_WRITE
}

#[derive(Debug)]
pub(super) struct Blank {
    /// All of the object that owns the storage.
    pub all: Area,
    /// If the memory is reused, its earlier commands have ended when these are reached.
    pub earlier: Vec<Checkpoint>,
}

impl Blank {
    pub fn fill(&self, device: &Device) -> Action<'_> {
        // A CPU driver turns a pattern of one byte into `memset`, which takes half the time of any other.
        // NVIDIA is fastest with eight bytes, and takes seven times as long with one.
        let pattern =
            if device.facts().is_cpu { 1 } else { 1 << self.all.bytes.trailing_zeros().min(3) };
        match self.all.form {
            Form::Image => Action::FillImage(&self.all, [0; 4]),
            _ => Action::FillBuffer(&self.all, &[0; 8][..pattern]),
        }
    }

    /// A write of zeros, where that is faster than a fill. The memory's flags may forbid it.
    pub fn small_write(&self, device: &Device) -> Option<Action<'_>> {
        static ZEROS: [u8; LARGEST_INLINE_WRITE] = [0; LARGEST_INLINE_WRITE];
        let is_faster =
            is_inline_write(&self.all) && device.facts().faults.has(Fault::FirstUseBlocks);
        let zeros = HostArea::at(Raw(ZEROS.as_ptr().cast_mut().cast()));
        is_faster.then_some(Action::Transfer(Direction::Write, &self.all, zeros))
    }

    /// Whether the command writes every byte and reads none, so that nothing could see the zeros.
    pub fn is_overwritten_by(&self, action: &Action<'_>) -> bool {
        action.target().is_some_and(|it| (it.memory, it.bytes) == (self.all.memory, self.all.bytes))
    }
}
