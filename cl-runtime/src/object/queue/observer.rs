//! How a queue tells of its commands, without knowing who listens.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, RwLock, Weak};
use std::time::Instant;

use super::{Queue, Shared};
use crate::error::Result;
use crate::object::action::CommandInfo;
use crate::object::event::wait_until_ended;
use crate::object::handle::OwnedEvent;
use crate::sync;

/// Listens to the commands of a queue, on the thread that enqueues them.
pub(crate) trait Observer: Send + Sync {
    /// Called just before the driver is. `None` passes the command by.
    fn before(&self, command: &CommandInfo<'_>) -> Option<Watch>;

    /// Called once the driver has accepted the command, with its event if `watch` asked for one.
    fn after(&self, command: &CommandInfo<'_>, watch: Watch, event: Option<OwnedEvent>);

    /// Called when the host has waited for a command, so that the queue may be idle.
    fn waited(&self) {}
}

/// An observer's interest in one command.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Watch {
    pub wants_event: bool,
    /// The host's time before the call, for an observer that brackets it.
    pub began: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Observers {
    /// Spares an unobserved queue the lock.
    any: AtomicBool,
    list: RwLock<Vec<Arc<dyn Observer>>>,
}

/// Enqueues a command, with an event or without.
type Call<'a> = &'a mut dyn FnMut(bool) -> Result<Option<OwnedEvent>>;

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
        mut call: impl FnMut(bool) -> Result<Option<OwnedEvent>>,
    ) -> Result<Option<OwnedEvent>> {
        if self.is_empty() {
            return call(wants_event);
        }
        match &sync::read(&self.list)[..] {
            [only] => tell(&**only, command, wants_event, call),
            several => tell_all(several, command, wants_event, &mut call),
        }
    }

    fn change(&self, change: impl FnOnce(&mut Vec<Arc<dyn Observer>>)) {
        let mut list = sync::write(&self.list);
        change(&mut list);
        self.any.store(!list.is_empty(), Ordering::Release);
    }
}

fn tell_all(
    observers: &[Arc<dyn Observer>],
    command: &CommandInfo<'_>,
    wants_event: bool,
    call: Call<'_>,
) -> Result<Option<OwnedEvent>> {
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
    call: impl FnOnce(bool) -> Result<Option<OwnedEvent>>,
) -> Result<Option<OwnedEvent>> {
    let Some(watch) = observer.before(command) else { return call(wants_event) };
    let mut event = call(wants_event || watch.wants_event)?;
    let theirs = match (watch.wants_event, wants_event) {
        (false, _) => None,
        (true, false) => event.take(),
        (true, true) => event.as_ref().and_then(|event| event.try_clone().ok()),
    };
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

    /// Waits for one of this queue's commands.
    pub(in crate::object) fn wait_for(&self, event: &OwnedEvent) -> Result<()> {
        let outcome = wait_until_ended(event);
        if !self.0.observers.is_empty() {
            sync::read(&self.0.observers.list).iter().for_each(|observer| observer.waited());
        }
        outcome
    }

    pub(crate) fn downgrade(&self) -> WeakQueue {
        WeakQueue(Arc::downgrade(&self.0))
    }
}

/// Lets an observer find its queue again, without keeping it alive.
#[derive(Debug)]
pub(crate) struct WeakQueue(Weak<Shared>);

impl WeakQueue {
    pub fn upgrade(&self) -> Option<Queue> {
        self.0.upgrade().map(Queue)
    }

    pub fn is(&self, queue: &Queue) -> bool {
        self.0.as_ptr() == Arc::as_ptr(&queue.0)
    }

    pub fn is_gone(&self) -> bool {
        self.0.strong_count() == 0
    }
}
