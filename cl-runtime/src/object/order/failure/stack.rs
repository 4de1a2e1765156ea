//! Gives the driver the stack that it needs to fail a long chain of commands.

use std::thread;

use crate::error::{Result, Status};
use crate::fault::Fault;
use crate::ffi;
use crate::object::handle::OwnedEvent;
use crate::object::order::id::Id;
use crate::object::order::{Order, State};

/// With `Fault::FailureRecurses`, what each failing command may take of the stack.
const STACK_PER_COMMAND: usize = 2048;

/// So much is taken from the caller's own stack, and left spare on a new one.
const SPARE_STACK: usize = 256 << 10;

impl Order {
    /// Sets a gate, whose failure would reach the `failing` nodes.
    pub(in crate::object::order) fn set_status_with_room(
        &self,
        state: &State,
        gate: &OwnedEvent,
        status: Status,
        failing: &[Id],
    ) -> Result<()> {
        let nodes = failing.iter().filter_map(|id| state.graph.node(*id));
        let stack = nodes.map(|node| 1 + node.earlier.len()).sum::<usize>() * STACK_PER_COMMAND;
        if stack <= SPARE_STACK || !self.faults.has(Fault::FailureRecurses) {
            return gate.set_status(status);
        }
        let roomy = thread::Builder::new().stack_size(stack + SPARE_STACK);
        let outcome = thread::scope(|scope| {
            roomy.spawn_scoped(scope, || gate.set_status(status)).ok()?.join().ok()
        });
        outcome.unwrap_or_else(|| {
            ffi::check("clSetUserEventStatus", Status::OUT_OF_HOST_MEMORY.code())
        })
    }
}
