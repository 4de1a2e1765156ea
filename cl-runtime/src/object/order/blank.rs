//! Memory that has had no command yet, and that must look like zeros to its first one.

use super::checkpoint::Checkpoint;
use crate::object::action::{Action, Area, Form};

#[derive(Debug)]
pub(super) struct Blank {
    /// All of the object that owns the storage.
    pub all: Area,
    /// If the memory is reused, its earlier commands have ended when these are reached.
    pub earlier: Vec<Checkpoint>,
}

impl Blank {
    pub fn fill(&self) -> Action<'_> {
        match self.all.form {
            Form::Image => Action::FillImage(&self.all, [0; 4]),
            // A CPU driver turns a pattern of one byte into `memset`, which is its fastest fill.
            _ => Action::FillBuffer(&self.all, &[0]),
        }
    }

    /// Whether the command writes every byte and reads none, so that nothing could see the zeros.
    pub fn is_overwritten_by(&self, action: &Action<'_>) -> bool {
        action.target().is_some_and(|it| (it.memory, it.bytes) == (self.all.memory, self.all.bytes))
    }
}
