//! `.await` on a command, which enqueues it and then waits without blocking.

use std::pin::Pin;
use std::task::{Context, Poll};

use bytemuck::Pod;

use super::{Command, EventFuture, Map, Operation, OwnedMemory, PendingFuture, Transfer};
use crate::error::Result;

/// Resolves to what the command's `wait()` would return. The command was enqueued when this was made, so
/// dropping it does not cancel the command.
#[derive(Debug)]
#[must_use = "only `.await` tells whether the command has succeeded"]
pub struct CommandFuture<F>(Result<F>);

impl<T, F: Future<Output = Result<T>> + Unpin> Future for CommandFuture<F> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        match &mut self.0 {
            Ok(enqueued) => Pin::new(enqueued).poll(context),
            Err(refusal) => Poll::Ready(Err(refusal.clone())),
        }
    }
}

impl<O: Operation> IntoFuture for Command<'_, O> {
    type Output = Result<()>;
    type IntoFuture = CommandFuture<EventFuture>;

    fn into_future(self) -> Self::IntoFuture {
        CommandFuture(self.event().map(IntoFuture::into_future))
    }
}

/// As for `start()`, the transfer must own the host's memory.
impl<T, H: OwnedMemory<T, D>, D> IntoFuture for Command<'_, Transfer<'_, T, H, D>> {
    type Output = Result<H>;
    type IntoFuture = CommandFuture<PendingFuture<H>>;

    fn into_future(self) -> Self::IntoFuture {
        CommandFuture(self.start().map(IntoFuture::into_future))
    }
}

impl<T: Pod, G: Send + Sync + 'static> IntoFuture for Command<'_, Map<'_, T, G>> {
    type Output = Result<G>;
    type IntoFuture = CommandFuture<PendingFuture<G>>;

    fn into_future(self) -> Self::IntoFuture {
        CommandFuture(self.start().map(IntoFuture::into_future))
    }
}
