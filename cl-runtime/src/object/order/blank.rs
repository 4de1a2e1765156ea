//! Memory that has had no command yet, and that must look like zeros to its first one.

use super::checkpoint::Checkpoint;
use crate::object::Device;
use crate::object::action::{Action, Area, Form};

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

    /// Whether the command writes every byte and reads none, so that nothing could see the zeros.
    pub fn is_overwritten_by(&self, action: &Action<'_>) -> bool {
        action.target().is_some_and(|it| (it.memory, it.bytes) == (self.all.memory, self.all.bytes))
    }
}
