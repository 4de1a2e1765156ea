use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use super::EventFuture;
use crate::error::{Error, Result};
use crate::object::Event;

/// A read, a write or a map that is under way. It owns the host's memory `R`, and hands it back from
/// [`wait`](Self::wait) or `.await`.
///
/// Dropping it waits for the command. Behind an unset user event, that happens when the event is set.
#[must_use = "dropping this waits for the command"]
pub struct Pending<R: Send + Sync + 'static> {
    event: Event,
    result: Option<R>,
}

impl<R: Send + Sync + 'static> Pending<R> {
    pub(super) fn new(event: Event, result: R) -> Self {
        Self { event, result: Some(result) }
    }

    /// The command's event.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Waits until the command has ended.
    pub fn wait(mut self) -> Result<R> {
        self.finish()
    }

    fn finish(&mut self) -> Result<R> {
        let outcome = self.event.wait();
        let result = self.result.take();
        outcome?;
        result.ok_or_else(|| Error::InvalidInput("a future was polled after its end".into()))
    }
}

impl<R: Send + Sync + 'static> Drop for Pending<R> {
    fn drop(&mut self) {
        if let Some(result) = self.result.take() {
            let event = self.event.clone();
            self.event.context().when_ungated(move || {
                let _ = event.wait();
                drop(result);
            });
        }
    }
}

impl<R: Send + Sync + 'static> fmt::Debug for Pending<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pending").field(&self.event).finish()
    }
}

/// Resolves to what [`Pending::wait`] would return.
#[derive(Debug)]
#[must_use = "a future does nothing unless it is awaited"]
pub struct PendingFuture<R: Send + Sync + 'static>(EventFuture, Box<Pending<R>>);

impl<R: Send + Sync + 'static> IntoFuture for Pending<R> {
    type Output = Result<R>;
    type IntoFuture = PendingFuture<R>;

    fn into_future(self) -> PendingFuture<R> {
        PendingFuture(self.event().into_future(), Box::new(self))
    }
}

impl<R: Send + Sync + 'static> Future for PendingFuture<R> {
    type Output = Result<R>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<R>> {
        ready!(Pin::new(&mut self.0).poll(context))?;
        Poll::Ready(self.1.finish())
    }
}
