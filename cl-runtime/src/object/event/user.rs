use std::fmt;
use std::ops::Deref;

use super::{Event, Origin};
use crate::error::Result;
use crate::object::Context;

/// An event that the host sets, which the guides also call a *gate*. Commands that wait for it do not
/// run until it is completed. It dereferences to its [`Event`].
///
/// Dropping one that is unset fails the commands behind it, so that none waits for ever. An object
/// of its context that is dropped while it holds a command stays alive in the driver until it is set.
///
/// ```
/// use cl_runtime::{Buffer, Context, Device, Queue, UserEvent};
///
/// let device = Device::best()?;
/// let context = Context::new(&device)?;
/// let queue = Queue::new(&context, &device)?;
///
/// let (buffer, gate) = (Buffer::<u32>::zeroed(&context, 2)?, UserEvent::new(&context)?);
/// let filled = queue.fill(&buffer, 7).after(&gate).event()?;
/// assert!(!filled.status()?.has_ended());
/// gate.complete()?;
/// assert_eq!(queue.read_to_vec(&buffer)?, [7, 7]);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
pub struct UserEvent {
    event: Event,
    is_set: bool,
}

impl UserEvent {
    /// An unset event.
    ///
    /// # Errors
    /// [`Error::Unsupported`](crate::Error::Unsupported) before OpenCL 1.1.
    #[inline]
    pub fn new(context: &Context) -> Result<Self> {
        context.require_version("a user event", 1, 1)?;
        let event = Event::new(context.order().new_gate()?, Origin::User(context.clone()));
        Ok(Self { event, is_set: false })
    }

    /// Lets the commands that wait for this event run.
    ///
    /// # Errors
    /// [`Error::ContextLost`](crate::Error::ContextLost) after a crash on the device, and
    /// [`Error::Call`](crate::Error::Call) if the driver refuses. The commands never run then.
    #[inline]
    pub fn complete(mut self) -> Result<()> {
        self.is_set = true;
        self.context().order().complete_gate(self.tracked())
    }

    /// Fails the commands that wait for this event. Most drivers also fail the later commands of
    /// their queues.
    ///
    /// Such a queue keeps its order. While another gate still holds one of its commands, it may
    /// refuse new ones with [`Error::Busy`](crate::Error::Busy).
    ///
    /// # Errors
    /// [`Error::Call`](crate::Error::Call) if the driver refuses.
    #[inline]
    pub fn fail(mut self) -> Result<()> {
        self.is_set = true;
        self.context().order().fail_gate(self.tracked())
    }
}

impl Deref for UserEvent {
    type Target = Event;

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
