//! Tells futures and users' closures of an event's end.
//!
//! Closures run on a thread of their own, because blocking OpenCL calls inside a driver's callback
//! are undefined, and because one that blocks must delay nothing but other closures.

use std::mem;
use std::sync::Arc;
use std::task::Waker;

use rustc_hash::FxHashMap;

use super::Event;
use crate::error::Result;
use crate::object::order::{CLOSURES, survive};
use crate::sync::{Mutex, Rank};

/// The futures and closures that wait for one event. The driver gets one callback for them, however many come and go.
#[derive(Default)]
pub(super) struct Listeners {
    pub progress: Progress,
    pub wakers: FxHashMap<u64, Waker>,
    pub next_key: u64,
    /// Each of these hands a user's closure to the thread that runs it.
    closures: Vec<Box<dyn FnOnce() + Send>>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) enum Progress {
    #[default]
    Unwatched,
    Watched,
    Ended,
}

impl Event {
    /// Calls `closure` once the command has ended, with what [`wait`](Self::wait) would return.
    ///
    /// All closures run on one thread of the runtime, so a slow one delays the others, and nothing
    /// else. They may make any OpenCL call. A panic ends that closure alone.
    ///
    /// # Errors
    /// An error, in place of calling the closure, if the runtime's thread cannot start or the queue
    /// cannot be flushed.
    pub fn on_completion(&self, closure: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        let (tasks, event) = (CLOSURES.start()?, self.clone());
        let hand_over = move || tasks.send(Box::new(move || closure(event.wait())));
        self.watch()?;
        let mut listeners = self.listeners().lock();
        if listeners.progress == Progress::Ended {
            hand_over();
        } else {
            listeners.closures.push(Box::new(hand_over));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn listeners(&self) -> &Arc<Mutex<Listeners>> {
        self.0.listeners.get_or_init(|| Arc::new(Mutex::new(Rank::Listeners, Listeners::default())))
    }

    /// Makes sure that the listeners will be told. Threads that race here watch twice, which is harmless.
    #[inline]
    pub(super) fn watch(&self) -> Result<()> {
        let listeners = Arc::clone(self.listeners());
        if listeners.lock().progress != Progress::Unwatched {
            return Ok(());
        }
        self.queue().map_or(Ok(()), |queue| queue.flush())?;
        let queue = self.queue().map(|queue| queue.ordered());
        self.context().order().watch(self.tracked(), queue, move || tell(&listeners))?;
        let progress = &mut self.listeners().lock().progress;
        if *progress == Progress::Unwatched {
            *progress = Progress::Watched;
        }
        Ok(())
    }
}

#[inline]
fn tell(listeners: &Mutex<Listeners>) {
    let mut listeners = listeners.lock();
    listeners.progress = Progress::Ended;
    // Under the lock, so that a closure that is added now runs after these.
    mem::take(&mut listeners.closures).into_iter().for_each(|hand_over| hand_over());
    let wakers = mem::take(&mut listeners.wakers);
    drop(listeners);
    wakers.into_values().for_each(|waker| survive(|| waker.wake()));
}
