use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use super::EventFuture;
use crate::error::{Error, Result};
use crate::object::Event;
use crate::object::order::without_blocking;

/// A read, a write or a map that is under way. It owns the host's memory `R`, and hands it back from
/// [`wait`](Self::wait) or `.await`.
///
/// Dropping it does not wait, so a timeout may drop it. The command goes on, and the memory is freed
/// when the command ends. Only if it is the last owner of its context does the drop wait, as a context's does.
#[must_use = "only `wait` or `.await` tells whether the command has succeeded"]
pub struct Pending<R: Send + Sync + 'static> {
    event: Event,
    /// Boxed, because to move a `Box<[T]>` would claim that the driver does not use its elements.
    result: Option<Box<R>>,
    /// Prepares the result once the command has ended.
    prepare: fn(&mut R),
    /// Disposes of a result that the driver may still be using.
    give_up: fn(Box<R>, &Event),
    /// The command is short, and has nothing to wait for.
    is_imminent: bool,
}

impl<R: Send + Sync + 'static> Pending<R> {
    pub(super) fn new(event: Event, result: Box<R>, give_up: fn(Box<R>, &Event)) -> Self {
        Self { event, result: Some(result), prepare: |_| {}, give_up, is_imminent: false }
    }

    pub(super) fn prepared_by(mut self, prepare: fn(&mut R)) -> Self {
        self.prepare = prepare;
        self
    }

    pub(super) fn imminent(mut self, is_imminent: bool) -> Self {
        self.is_imminent = is_imminent;
        self
    }

    /// The command's event.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Waits until the command has ended.
    ///
    /// # Errors
    /// As for [`Event::wait`]. The memory is not handed back then.
    pub fn wait(mut self) -> Result<R> {
        self.event.wait()?;
        self.take_result()
    }

    /// Call it only once a wait has succeeded.
    fn take_result(&mut self) -> Result<R> {
        let mut result = *self.result.take().ok_or_else(polled_after_end)?;
        (self.prepare)(&mut result);
        Ok(result)
    }
}

fn polled_after_end() -> Error {
    Error::InvalidInput("a future was polled after its end".into())
}

impl<R: Send + Sync + 'static> Drop for Pending<R> {
    fn drop(&mut self) {
        if let Some(result) = self.result.take() {
            // Nobody can wait for the command any more, so later commands on other queues do.
            let is_running = !self.event.status().is_ok_and(|status| status.has_ended());
            if let Some(queue) = self.event.queue().filter(|_| is_running) {
                queue.context().order().leave_unawaited(queue.ordered());
            }
            (self.give_up)(result, &self.event);
        }
    }
}

impl<R: Send + Sync + 'static> fmt::Debug for Pending<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pending").field(&self.event).finish()
    }
}

/// Resolves to what [`Pending::wait`] would return.
///
/// Once it has been polled, its drop does not wait even if it is the last owner of its context.
#[derive(Debug)]
#[must_use = "a future does nothing unless it is awaited"]
pub struct PendingFuture<R: Send + Sync + 'static>(EventFuture, Owner<R>);

#[derive(Debug)]
struct Owner<R: Send + Sync + 'static> {
    pending: Option<Pending<R>>,
    was_polled: bool,
}

impl<R: Send + Sync + 'static> IntoFuture for Pending<R> {
    type Output = Result<R>;
    type IntoFuture = PendingFuture<R>;

    fn into_future(self) -> PendingFuture<R> {
        let end = EventFuture::new(self.event.clone(), self.is_imminent);
        PendingFuture(end, Owner { pending: Some(self), was_polled: false })
    }
}

impl<R: Send + Sync + 'static> Future for PendingFuture<R> {
    type Output = Result<R>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<R>> {
        self.1.was_polled = true;
        ready!(Pin::new(&mut self.0).poll(context))?;
        Poll::Ready(self.1.pending.as_mut().ok_or_else(polled_after_end)?.take_result())
    }
}

impl<R: Send + Sync + 'static> Drop for Owner<R> {
    fn drop(&mut self) {
        if self.was_polled {
            without_blocking(|| self.pending = None);
        }
    }
}
