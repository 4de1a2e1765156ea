use std::fmt;
use std::ops::Deref;

use super::{Event, Origin};
use crate::error::Result;
use crate::object::Context;

/// A gate: commands that wait for it do not run until it is completed. It dereferences to its
/// [`Event`].
///
/// Dropping one that is unset fails the commands behind it, so that none waits for ever. An object
/// of its context that is dropped while it holds a command stays alive in the driver until it is set.
pub struct UserEvent {
    event: Event,
    is_set: bool,
}

impl UserEvent {
    /// An unset event.
    #[inline]
    pub fn new(context: &Context) -> Result<Self> {
        context.require_version("a user event", 1, 1)?;
        let event = Event::new(context.order().new_gate()?, Origin::User(context.clone()));
        Ok(Self { event, is_set: false })
    }

    /// Lets the commands behind it run.
    #[inline]
    pub fn complete(mut self) -> Result<()> {
        self.is_set = true;
        self.context().order().complete_gate(self.tracked())
    }

    /// Fails the commands behind it. Most drivers also fail what has been enqueued after those in
    /// their queues.
    ///
    /// Such a queue keeps its order. While another gate still holds one of its commands, it may
    /// refuse new ones with [`Error::Busy`](crate::Error::Busy).
    #[inline]
    pub fn fail(mut self) -> Result<()> {
        self.is_set = true;
        self.context().order().fail_gate(self.tracked())
    }
}

impl Deref for UserEvent {
    type Target = Event;

    #[inline]
    fn deref(&self) -> &Event {
        &self.event
    }
}

impl Drop for UserEvent {
    #[inline]
    fn drop(&mut self) {
        if !self.is_set {
            let _ = self.context().order().fail_gate(self.tracked());
        }
    }
}

impl fmt::Debug for UserEvent {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.event.fmt(f)
    }
}
