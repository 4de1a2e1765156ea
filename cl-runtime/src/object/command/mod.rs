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
//! | `.await` | no | the same as `wait()` | all, if a read or a write owns the host's memory |
//!
//! ```
//! use cl_runtime::{Buffer, Context, Device, Queue};
//!
//! let device = Device::best()?;
//! let context = Context::new(&device)?;
//! let (first, second) = (Queue::new(&context, &device)?, Queue::new(&context, &device)?);
//! let buffer = Buffer::<u32>::zeroed(&context, 4)?;
//!
//! let filled = first.fill(buffer.slice(2..), 7).event()?;
//! let reading = second.read(&buffer, vec![0; 4]).after(&filled).start()?;
//! assert_eq!(reading.wait()?, [0, 0, 7, 7]);
//! # Ok::<(), cl_runtime::Error>(())
//! ```

mod awaiting;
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
mod submission;
mod transfer;
mod transfer_ways;

use std::fmt;

pub use self::awaiting::CommandFuture;
pub use self::color::Color;
pub use self::map::Map;
pub use self::mapped::{Access, Mapped, MappedImage, ReadOnly, ReadWrite};
pub use self::pending::{Pending, PendingFuture};
use self::submission::{Sent, Submission};
pub use self::transfer::{OwnedMemory, Read, Transfer, Write};
pub use super::event::EventFuture;
pub use super::memory::{BufferRect, BufferSlice, Extent, ImageRegion, Region};
use super::order::{Wants, no_event};
use super::{Event, Queue};
use crate::error::Result;

/// A command that has been described, and not yet enqueued. See the [module](self).
#[must_use = "a command does nothing until it is awaited, or `enqueue`, `event`, `start` or `wait` is called"]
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

/// A command that stays on the device, such as a launch, a copy or a fill. It uses no memory of the
/// host, so it can be enqueued and forgotten.
#[diagnostic::on_unimplemented(
    message = "a read, a write or a map ends with `wait()` or `start()`",
    label = "use `wait()` to block, or `start()` to get a `Pending` that owns the host's memory",
    note = "`enqueue()` and `event()` return at once, while the driver would still use the host's memory"
)]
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

    /// Makes the command wait for all of these events.
    pub fn after_all(mut self, events: impl IntoIterator<Item = &'a Event>) -> Self {
        self.target.after.extend(events);
        self
    }
}

impl<O> Command<'_, O> {
    /// Enqueues the command without waiting for it. This is the fastest ending, as it needs no event.
    ///
    /// # Errors
    /// - [`Launch`](crate::Error::Launch) or [`InvalidInput`](crate::Error::InvalidInput) if the
    ///   command's arguments are wrong, and [`Unsupported`](crate::Error::Unsupported) if the device
    ///   lacks the command.
    /// - [`Busy`](crate::Error::Busy) while its memory is mapped.
    /// - [`CommandFailed`](crate::Error::CommandFailed) if an event that it waits for has failed, and
    ///   [`ContextLost`](crate::Error::ContextLost) after a crash on the device.
    /// - [`Call`](crate::Error::Call) if the driver refuses it.
    #[inline]
    pub fn enqueue(self) -> Result<()>
    where
        O: Operation,
    {
        // The first arm reads the outcome in place. A copy of it would stall behind its own stores.
        match self.operation.submit(self.target.submission(Wants::Nothing)) {
            Ok(None) => Ok(()),
            sent => sent.map(drop),
        }
    }

    /// Enqueues the command without waiting for it, and returns its event.
    ///
    /// # Errors
    /// As for [`enqueue`](Self::enqueue).
    pub fn event(self) -> Result<Event>
    where
        O: Operation,
    {
        let to = self.target.submission(Wants::Event);
        to.event(self.operation.submit(to)?)
    }
}

impl<O: Operation> Command<'_, O> {
    /// Enqueues the command, and waits until it has ended.
    ///
    /// # Errors
    /// As for [`enqueue`](Self::enqueue), and as for [`Event::wait`] if the command fails on the device.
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
