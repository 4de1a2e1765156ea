use super::{Command, Operation, Sent, Submission};
use crate::error::Result;
use crate::object::Queue;
use crate::object::action::Action;

struct Marker {
    is_barrier: bool,
}

impl Queue {
    /// A command that ends when those that it waits for have, or all earlier ones if it names none.
    pub fn marker(&self) -> Command<'_, impl Operation> {
        self.command(Marker { is_barrier: false })
    }

    /// A [`marker`](Self::marker) that also holds back every later command.
    pub fn barrier(&self) -> Command<'_, impl Operation> {
        self.command(Marker { is_barrier: true })
    }
}

impl Operation for Marker {
    fn submit(self, to: Submission<'_>) -> Result<Sent> {
        let action = if self.is_barrier { Action::Barrier } else { Action::Marker };
        // SAFETY: neither action has a handle.
        unsafe { to.send(&action, &[]) }
    }
}
