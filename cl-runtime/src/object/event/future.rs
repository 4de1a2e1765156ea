use std::pin::Pin;
use std::task::{Context, Poll};

use super::Event;
use super::completion::Progress;
use crate::error::Result;
use crate::object::order::without_blocking;

/// Resolves to what [`Event::wait`] would return. It works on any executor, and dropping it never
/// blocks.
#[derive(Debug)]
#[must_use = "a future does nothing unless it is awaited"]
pub struct EventFuture {
    /// `None` only in the drop.
    event: Option<Event>,
    watched: Result<()>,
    /// The key of the future's waker among the event's listeners, once it has been polled.
    key: Option<u64>,
}

impl IntoFuture for &Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    #[inline]
    fn into_future(self) -> EventFuture {
        self.clone().into_future()
    }
}

impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    #[inline]
    fn into_future(self) -> EventFuture {
        EventFuture::new(self, false)
    }
}

impl EventFuture {
    /// A command that `is_imminent` gets a moment to end, which is shorter than a wake-up by another thread.
    #[inline]
    pub(in crate::object) fn new(event: Event, is_imminent: bool) -> Self {
        if is_imminent
            && event.queue().is_some_and(|queue| queue.flush().is_ok())
            && event.tracked().ends_in_a_moment()
        {
            // Listeners that are being watched already must be told by the watcher.
            let progress = &mut event.listeners().lock().progress;
            if *progress == Progress::Unwatched {
                *progress = Progress::Ended;
            }
        }
        Self { watched: event.watch(), event: Some(event), key: None }
    }
}

impl Future for EventFuture {
    type Output = Result<()>;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        let Self { event: Some(event), watched, key } = self.get_mut() else {
            return Poll::Pending;
        };
        watched.clone()?;
        // A waker's clone and drop are the user's code, so neither is under the lock.
        let waker = context.waker().clone();
        let mut listeners = event.listeners().lock();
        if listeners.progress == Progress::Ended {
            drop(listeners);
            return Poll::Ready(event.wait());
        }
        let key = *key.get_or_insert_with(|| {
            listeners.next_key += 1;
            listeners.next_key
        });
        let replaced = listeners.wakers.insert(key, waker);
        drop((listeners, replaced));
        Poll::Pending
    }
}

impl Drop for EventFuture {
    #[inline]
    fn drop(&mut self) {
        let Some(event) = self.event.take() else { return };
        let waker = self.key.and_then(|key| event.listeners().lock().wakers.remove(&key));
        // The event may be the last owner of its queue.
        without_blocking(|| drop((waker, event)));
    }
}
