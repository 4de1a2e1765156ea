use std::fmt;
use std::ops::Deref;

use super::{Event, Origin};
use crate::error::{Result, Status};
use crate::object::Context;
use crate::object::handle::OwnedEvent;
use crate::{ffi, sync};

/// A gate: commands that wait for it do not run until it is completed. It dereferences to its
/// [`Event`].
///
/// Dropping one that is unset fails the commands behind it, so that none waits for ever. While it
/// gates a command, objects that are dropped stay alive in the driver until it is set.
pub struct UserEvent {
    event: Event,
    is_set: bool,
}

impl UserEvent {
    /// An unset event.
    pub fn new(context: &Context) -> Result<Self> {
        context.require_version("a user event", 1, 1)?;
        // SAFETY: the context is alive, and we own the new reference.
        let handle = unsafe { OwnedEvent::new(ffi::clCreateUserEvent(context.raw())?) };
        sync::write(&context.0.gates).add(handle.raw());
        Ok(Self { event: Event::new(handle, Origin::User(context.clone())), is_set: false })
    }

    /// Lets the commands behind it run.
    pub fn complete(mut self) -> Result<()> {
        self.set(Status::SUCCESS)
    }

    /// Fails the commands behind it. Some drivers fail the later commands in those queues too.
    ///
    /// Drivers lose a queue's order after a failure. So the context's last gate to be set waits for
    /// the queues that were in use, and until then their memory cannot be mapped.
    pub fn fail(mut self) -> Result<()> {
        self.set(Status::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    }

    fn set(&mut self, status: Status) -> Result<()> {
        self.is_set = true;
        let (raw, context) = (self.event.handle().raw(), &self.event.context().0);
        // Under the lock, no command is enqueued behind a gate that is just failing.
        let mut gates = sync::write(&context.gates);
        // SAFETY: the event is alive.
        let outcome = unsafe { ffi::clSetUserEventStatus(raw, status.code()) };
        if status != Status::SUCCESS {
            gates.note_failure(raw);
        }
        let disordered = sync::lock(&context.queues).with_bits(gates.disordered_queues());
        let clean_up = gates.remove(raw);
        // The lock keeps new commands out until the order is restored.
        for channel in disordered.iter().filter(|_| !gates.any_unset()) {
            // SAFETY: the queue is alive.
            let _ = unsafe { ffi::clFinish(channel.raw()) };
        }
        drop(gates);
        clean_up();
        outcome
    }
}

impl Deref for UserEvent {
    type Target = Event;

    fn deref(&self) -> &Event {
        &self.event
    }
}

impl Drop for UserEvent {
    fn drop(&mut self) {
        if !self.is_set {
            let _ = self.set(Status::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        }
    }
}

impl fmt::Debug for UserEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.event.fmt(f)
    }
}
