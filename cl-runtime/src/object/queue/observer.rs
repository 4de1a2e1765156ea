//! How a queue tells of its commands, without knowing who listens.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Instant;

use super::{Queue, Shared};
use crate::error::Result;
use crate::object::action::CommandInfo;
use crate::object::order::{Order, OrderedQueue, TrackedEvent};
use crate::sync::{Rank, RwLock};

/// Listens to the commands of a queue, on the thread that enqueues them.
pub(crate) trait Observer: Send + Sync {
    /// Called just before the driver is. `None` passes the command by.
    fn before(&self, command: &CommandInfo<'_>) -> Option<Watch>;

    /// Called once the driver has accepted the command, with its event if `watch` asked for one.
    fn after(&self, command: &CommandInfo<'_>, watch: Watch, event: Option<TrackedEvent>);

    /// Called when the host has waited for a command since `began`, so that the queue may be idle.
    fn waited(&self, _began: Instant) {}
}

/// An observer's interest in one command.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Watch {
    pub wants_event: bool,
    /// The host's time before the call, for an observer that brackets it.
    pub began: Option<Instant>,
}

pub(in crate::object) struct Observers {
    /// Spares an unobserved queue the lock.
    any: AtomicBool,
    list: RwLock<Vec<Arc<dyn Observer>>>,
}

impl Default for Observers {
    fn default() -> Self {
        Self { any: AtomicBool::new(false), list: RwLock::new(Rank::Observers, Vec::new()) }
    }
}

/// Enqueues a command, with an event or without.
type Call<'a> = &'a mut dyn FnMut(bool) -> Result<Option<TrackedEvent>>;

impl Observers {
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.any.load(Ordering::Acquire)
    }

    #[inline]
    pub fn around(
        &self,
        command: &CommandInfo<'_>,
        wants_event: bool,
        mut call: impl FnMut(bool) -> Result<Option<TrackedEvent>>,
    ) -> Result<Option<TrackedEvent>> {
        match &self.list.read()[..] {
            [only] => tell(&**only, command, wants_event, call),
            several => tell_all(several, command, wants_event, &mut call),
        }
    }

    pub(super) fn around_wait(&self, wait: impl FnOnce() -> Result<()>) -> Result<()> {
        let (began, outcome) = (Instant::now(), wait());
        self.list.read().iter().for_each(|observer| observer.waited(began));
        outcome
    }

    fn change(&self, change: impl FnOnce(&mut Vec<Arc<dyn Observer>>)) {
        let mut list = self.list.write();
        change(&mut list);
        self.any.store(!list.is_empty(), Ordering::Release);
    }
}

fn tell_all(
    observers: &[Arc<dyn Observer>],
    command: &CommandInfo<'_>,
    wants_event: bool,
    call: Call<'_>,
) -> Result<Option<TrackedEvent>> {
    let Some((observer, others)) = observers.split_first() else { return call(wants_event) };
    tell(&**observer, command, wants_event, |wants_event| {
        tell_all(others, command, wants_event, call)
    })
}

#[inline(always)]
fn tell(
    observer: &dyn Observer,
    command: &CommandInfo<'_>,
    wants_event: bool,
    call: impl FnOnce(bool) -> Result<Option<TrackedEvent>>,
) -> Result<Option<TrackedEvent>> {
    let Some(watch) = observer.before(command) else { return call(wants_event) };
    if watch.wants_event && !wants_event {
        observer.after(command, watch, call(true)?);
        return Ok(None);
    }
    let event = call(wants_event)?;
    let theirs = event.as_ref().filter(|_| watch.wants_event).and_then(|it| it.try_clone().ok());
    observer.after(command, watch, theirs);
    Ok(event)
}

impl Queue {
    pub(crate) fn add_observer(&self, observer: Arc<dyn Observer>) {
        self.0.observers.change(|list| {
            if !list.iter().any(|other| Arc::ptr_eq(other, &observer)) {
                list.push(observer);
            }
        });
    }

    pub(crate) fn remove_observer(&self, observer: &dyn Observer) {
        self.0.observers.change(|list| list.retain(|other| !std::ptr::addr_eq(&**other, observer)));
    }

    pub(crate) fn downgrade(&self) -> WeakQueue {
        let (order, ordered) = (Arc::downgrade(self.context().order()), Arc::clone(self.ordered()));
        WeakQueue { shared: Arc::downgrade(&self.0), order, ordered }
    }
}

/// Lets an observer find its queue again, without keeping it or its context alive.
pub(crate) struct WeakQueue {
    shared: Weak<Shared>,
    order: Weak<Order>,
    ordered: Arc<OrderedQueue>,
}

impl WeakQueue {
    pub fn upgrade(&self) -> Option<Queue> {
        self.shared.upgrade().map(Queue)
    }

    pub fn is(&self, queue: &Queue) -> bool {
        self.shared.as_ptr() == Arc::as_ptr(&queue.0)
    }

    pub fn is_gone(&self) -> bool {
        self.shared.strong_count() == 0
    }

    /// Waits for one of its commands, unless that could last until a gate is set. Without an order,
    /// all of them have ended.
    pub fn wait_unless_held(&self, event: &TrackedEvent) {
        if let Some(order) = self.order.upgrade().filter(|order| order.is_sure_to_end(event)) {
            // A failure shows in the event's status.
            let _ = order.wait(event, Some(&self.ordered));
        }
    }
}
