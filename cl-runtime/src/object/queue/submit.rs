//! The one path by which every command reaches the driver.
//!
//! No command is enqueued as blocking. Waiting on its event afterwards holds no lock, and tells
//! whether it failed, which a blocking call on PoCL does not.

use std::ptr;

use super::{Channel, CommandInfo, CommandKind, Queue};
use crate::error::{Error, Result};
use crate::ffi::{self, Enqueue, Raw};
use crate::object::handle::OwnedEvent;
use crate::object::memory::Memory;
use crate::object::{Context, Event, event};
use crate::sync;

/// Where a command goes, what it waits for, and whether the caller wants its event.
#[derive(Clone, Copy, Debug)]
pub struct Submission<'a> {
    pub(crate) queue: &'a Queue,
    pub(crate) after: &'a [&'a Event],
    pub(crate) wants_event: bool,
}

impl Submission<'_> {
    /// Enqueues a command that uses `memories`.
    #[inline]
    pub(crate) fn send<'m>(
        self,
        command: CommandInfo<'_>,
        memories: impl Iterator<Item = &'m Memory> + Clone,
        call: impl FnMut(Enqueue<'_>) -> Result<()>,
    ) -> Result<Option<OwnedEvent>> {
        let claim = || memories.clone().try_for_each(|memory| memory.note_use(self.queue));
        self.send_checked(command, &[], claim, call)
    }

    /// A command with nothing to do still orders others and has an event.
    pub(crate) fn send_marker(self) -> Result<Option<OwnedEvent>> {
        let command = CommandInfo { kind: CommandKind::Sync, name: "marker", size: 0 };
        self.send(command, [].into_iter(), |to| self.queue.channel().enqueue_marker(to))
    }

    /// Enqueues a command that also waits for `markers`, if `check` passes under the context's lock.
    #[inline]
    pub(crate) fn send_checked(
        self,
        command: CommandInfo<'_>,
        markers: &[OwnedEvent],
        check: impl Fn() -> Result<()>,
        mut call: impl FnMut(Enqueue<'_>) -> Result<()>,
    ) -> Result<Option<OwnedEvent>> {
        let Self { queue, after, wants_event } = self;
        let is_free = after.is_empty() && markers.is_empty();
        let wait_list = if is_free { Vec::new() } else { self.wait_list(markers)? };
        let check = || {
            // PoCL 3.1 never ends a command that waits for an event that has failed already.
            after.iter().try_for_each(|event| event::ensure_not_failed(event.handle()))?;
            check()
        };
        queue.0.observers.around(&command, wants_event, |wants_event| {
            through_gates(
                queue.channel(),
                queue.context(),
                &wait_list,
                wants_event,
                check,
                &mut call,
            )
        })
    }

    fn wait_list(&self, markers: &[OwnedEvent]) -> Result<Vec<Raw>> {
        let device = self.queue.device();
        for event in self.after {
            ensure!(
                event.context() == self.queue.context(),
                "{event:?} is of another context: wait for it on the host instead"
            );
            match event.queue() {
                // A queue that is never flushed may never run the command.
                Some(other) if other != self.queue => other.flush()?,
                None if device.facts().faults.waiting_deadlocks => {
                    return Err(
                        device.lacks("waiting for a user event", "a driver that survives it")
                    );
                }
                _ => {}
            }
        }
        let events = self.after.iter().map(|event| event.handle());
        Ok(events.chain(markers).map(OwnedEvent::raw).collect())
    }
}

#[inline]
pub(super) fn through_gates(
    channel: &Channel,
    context: &Context,
    wait_list: &[Raw],
    wants_event: bool,
    check: impl Fn() -> Result<()>,
    mut call: impl FnMut(Enqueue<'_>) -> Result<()>,
) -> Result<Option<OwnedEvent>> {
    let mut enqueue = |wants_event: bool| {
        check()?;
        let mut raw = Raw::NULL;
        let event = if wants_event { &raw mut raw } else { ptr::null_mut() };
        call(Enqueue { queue: channel.raw(), wait_list, event })?;
        if wants_event && raw == Raw::NULL {
            // The command may be using the caller's memory, and there is nothing else to wait on.
            // SAFETY: the queue is alive.
            unsafe { ffi::clFinish(channel.raw()) }?;
        }
        // SAFETY: the driver gave us this reference.
        Ok((raw != Raw::NULL).then(|| unsafe { OwnedEvent::new(raw) }))
    };

    if !channel.device.facts().faults.waiting_deadlocks {
        let gates = sync::read(&context.0.gates);
        if !gates.any_unset() {
            return enqueue(wants_event);
        }
    }
    alone(context, wait_list, wants_event, &mut enqueue)
}

/// Enqueues while no other thread does. While a gate is unset, the command gets a hidden event.
fn alone(
    context: &Context,
    wait_list: &[Raw],
    wants_event: bool,
    enqueue: &mut dyn FnMut(bool) -> Result<Option<OwnedEvent>>,
) -> Result<Option<OwnedEvent>> {
    let mut gates = sync::write(&context.0.gates);
    if !gates.any_unset() {
        return enqueue(wants_event);
    }
    gates.wait_for(wait_list);
    let mut event = enqueue(true)?;
    let hidden = if wants_event {
        event.as_ref().and_then(|event| event.try_clone().ok())
    } else {
        event.take()
    };
    hidden.into_iter().for_each(|hidden| gates.hide(hidden));
    Ok(event)
}

pub(crate) fn required(event: Option<OwnedEvent>) -> Result<OwnedEvent> {
    event.ok_or_else(|| {
        Error::Other("the driver accepted a command, but gave no event for it".into())
    })
}
