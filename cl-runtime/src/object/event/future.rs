use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use super::Event;
use crate::error::Result;
use crate::sync::lock;

/// Resolves to what [`Event::wait`] would return. It works on any executor.
#[derive(Debug)]
#[must_use = "a future does nothing unless it is awaited"]
pub struct EventFuture(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    outcome: Option<Result<()>>,
    waker: Option<Waker>,
}

impl IntoFuture for &Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    fn into_future(self) -> EventFuture {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = Arc::clone(&state);
        let registered = self.on_completion(move |outcome| {
            let waker = {
                let mut state = lock(&shared);
                state.outcome = Some(outcome);
                state.waker.take()
            };
            waker.into_iter().for_each(Waker::wake);
        });
        if registered.is_err() {
            lock(&state).outcome = Some(registered);
        }
        EventFuture(state)
    }
}

impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    fn into_future(self) -> EventFuture {
        (&self).into_future()
    }
}

impl Future for EventFuture {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        let mut state = lock(&self.0);
        if let Some(outcome) = &state.outcome {
            return Poll::Ready(outcome.clone());
        }
        state.waker = Some(context.waker().clone());
        Poll::Pending
    }
}
