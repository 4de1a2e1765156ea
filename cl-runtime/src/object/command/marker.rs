use super::{Command, Operation, Sent, Submission};
use crate::error::Result;
use crate::object::Queue;
use crate::object::action::Action;

struct Marker;
struct Barrier;

impl Queue {
    /// A command that ends when those that it waits for have, or all earlier ones if it names none.
    pub fn marker(&self) -> Command<'_, impl Operation> {
        self.command(Marker)
    }

    /// A [`marker`](Self::marker) that also holds back every later command.
    pub fn barrier(&self) -> Command<'_, impl Operation> {
        self.command(Barrier)
    }
}

impl Operation for Marker {
    fn submit(self, to: Submission<'_>) -> Result<Sent> {
        to.send_marker()
    }
}

impl Operation for Barrier {
    fn submit(self, to: Submission<'_>) -> Result<Sent> {
        // SAFETY: it has no handles.
        unsafe { to.send(&Action::Barrier, &[]) }
    }
}
