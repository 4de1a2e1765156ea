//! The one path by which every command reaches the driver.
//!
//! Commands are not enqueued as blocking. Waiting on the event afterwards holds no lock, and tells
//! whether the command failed, which a blocking call on PoCL does not. The one exception is
//! [`Submission::send_blocking`].

use std::ptr;
use std::sync::atomic::Ordering;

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

    /// Runs a transfer as a blocking call, which NVIDIA does about 5% faster. `None` if the transfer
    /// needs the usual path: it is not on a GPU, or it has a wait list, an observer or a gate.
    pub(crate) fn send_blocking(
        self,
        memory: &Memory,
        call: impl FnOnce(Enqueue<'_>) -> Result<()>,
    ) -> Option<Result<Option<OwnedEvent>>> {
        let Self { queue, after, .. } = self;
        let gates = sync::read(&queue.context().0.gates);
        let is_plain = after.is_empty() && queue.0.observers.is_empty() && !gates.any_unset();
        (is_plain && queue.device().facts().is_gpu).then(|| {
            memory.note_use(queue)?;
            let under_way = &memory.usage().blocking_transfers;
            under_way.fetch_add(1, Ordering::Relaxed);
            drop(gates);
            let mut raw = Raw::NULL;
            let outcome =
                call(Enqueue { queue: queue.channel().raw(), wait_list: &[], event: &raw mut raw });
            under_way.fetch_sub(1, Ordering::Release);
            // SAFETY: the driver gave us this reference.
            outcome.map(|()| (raw != Raw::NULL).then(|| unsafe { OwnedEvent::new(raw) }))
        })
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
        queue.note_own_use();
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

/// While a gate is unset, threads enqueue in turn, and each command gets a hidden event.
#[inline(always)]
pub(super) fn through_gates(
    channel: &Channel,
    context: &Context,
    wait_list: &[Raw],
    wants_event: bool,
    check: impl Fn() -> Result<()>,
    mut call: impl FnMut(Enqueue<'_>) -> Result<()>,
) -> Result<Option<OwnedEvent>> {
    let takes_turns = channel.device.facts().faults.waiting_deadlocks;
    let shared =
        (!takes_turns).then(|| sync::read(&context.0.gates)).filter(|gates| !gates.any_unset());
    let mut alone = shared.is_none().then(|| sync::write(&context.0.gates));
    let mut gates = alone.as_deref_mut().filter(|gates| gates.any_unset());
    if let Some(gates) = &mut gates {
        gates.wait_for(channel.bit, wait_list);
    }

    check()?;
    let (mut raw, needs_event) = (Raw::NULL, wants_event || gates.is_some());
    let event = if needs_event { &raw mut raw } else { ptr::null_mut() };
    call(Enqueue { queue: channel.raw(), wait_list, event })?;
    if raw == Raw::NULL {
        if wants_event {
            // The command may be using the caller's memory, and there is nothing else to wait on.
            // SAFETY: the queue is alive.
            unsafe { ffi::clFinish(channel.raw()) }?;
        }
        return Ok(None);
    }
    // SAFETY: the driver gave us this reference.
    let event = unsafe { OwnedEvent::new(raw) };
    Ok(match gates {
        None => Some(event),
        Some(gates) => gates.hide(event, wants_event),
    })
}

pub(crate) fn required(event: Option<OwnedEvent>) -> Result<OwnedEvent> {
    event.ok_or_else(|| {
        Error::Other("the driver accepted a command, but gave no event for it".into())
    })
}
