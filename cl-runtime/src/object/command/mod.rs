//! Commands, the regions that they work on, and what they return.
//!
//! A method of [`Queue`] describes a command. Add what it waits for, and then choose how it ends:
//!
//! | Ending | Blocks | Returns | For |
//! | --- | --- | --- | --- |
//! | `enqueue()` | no | nothing, and costs no event | commands on the device |
//! | `event()` | no | an [`Event`] | commands on the device |
//! | `start()` | no | a [`Pending`] that owns the host's memory | reads, writes and maps |
//! | `wait()` | yes | the host's memory, or nothing | all |

mod color;
mod copy;
mod copy_steps;
mod fill;
mod launch;
mod map;
mod mapped;
mod mapping;
mod marker;
mod pending;
pub(super) mod pinned;
mod staging;
mod submission;
pub(super) mod transfer;

use std::fmt;

pub use self::color::Color;
pub use self::map::Map;
pub use self::mapped::{Access, Mapped, MappedImage, ReadOnly, ReadWrite};
pub use self::pending::{Pending, PendingFuture};
use self::submission::{Sent, Submission};
pub use self::transfer::{Read, Transfer, Write};
pub use super::event::EventFuture;
pub use super::memory::{BufferRect, BufferSlice, Extent, ImageRegion, Region};
use super::order::{Wants, no_event};
use super::{Event, Queue};
use crate::error::Result;

/// A command that has been described, and not yet enqueued. See the [module](self).
#[must_use = "a command does nothing until `enqueue`, `event`, `start` or `wait` is called"]
pub struct Command<'a, O> {
    target: Target<'a>,
    operation: O,
}

struct Target<'a> {
    queue: &'a Queue,
    after: Vec<&'a Event>,
}

impl Target<'_> {
    #[inline]
    fn submission(&self, wants: Wants) -> Submission<'_> {
        Submission::new(self.queue, &self.after, wants)
    }
}

/// Work that stays on the device, and so needs nothing kept alive on the host.
pub trait Operation {
    #[doc(hidden)]
    fn submit(self, to: Submission<'_>) -> Result<Sent>;
}

impl Queue {
    #[inline]
    fn command<O>(&self, operation: O) -> Command<'_, O> {
        Command { target: Target { queue: self, after: Vec::new() }, operation }
    }
}

impl<'a, O> Command<'a, O> {
    /// Makes the command wait for an event of the same context.
    pub fn after(self, event: &'a Event) -> Self {
        self.after_all([event])
    }

    /// Makes the command wait for all of these.
    pub fn after_all(mut self, events: impl IntoIterator<Item = &'a Event>) -> Self {
        self.target.after.extend(events);
        self
    }
}

impl<O: Operation> Command<'_, O> {
    /// Enqueues the command without an event.
    #[inline]
    pub fn enqueue(self) -> Result<()> {
        // The first arm reads the outcome in place. A copy of it would stall behind its own stores.
        match self.operation.submit(self.target.submission(Wants::Nothing)) {
            Ok(None) => Ok(()),
            sent => sent.map(drop),
        }
    }

    /// Enqueues the command, and returns its event.
    pub fn event(self) -> Result<Event> {
        let to = self.target.submission(Wants::Event);
        to.event(self.operation.submit(to)?)
    }

    /// Enqueues the command, and waits until it has ended.
    pub fn wait(self) -> Result<()> {
        let sent = self.operation.submit(self.target.submission(Wants::End))?;
        self.target.queue.wait_for(&sent.ok_or_else(no_event)?)
    }
}

impl<O> fmt::Debug for Command<'_, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Target { queue, after } = &self.target;
        f.debug_struct("Command")
            .field("queue", queue)
            .field("after", after)
            .finish_non_exhaustive()
    }
}
