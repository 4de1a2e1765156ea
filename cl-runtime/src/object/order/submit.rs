//! The one path by which a command reaches the driver: its checks, and the way of a free one.

use super::blank::is_inline_write;
use super::event::TrackedEvent;
use super::id::Id;
use super::queue::no_event;
use super::usage::Change;
use super::{Order, OrderedQueue, State, Usage};
use crate::error::{Busy, Error, Result};
use crate::fault::Fault;
use crate::ffi::{self, Raw};
use crate::object::action::{Action, Direction};
use crate::object::handle::OwnedEvent;
use crate::types::CommandType;

/// A command, with all that ordering needs to know of it. Everything is of the order's context.
#[derive(Clone, Copy, Debug)]
pub(in crate::object) struct Request<'a> {
    pub queue: &'a OrderedQueue,
    pub action: &'a Action<'a>,
    /// The memory that the action names, or that its kernel was given.
    pub uses: &'a [&'a Usage],
    pub after: &'a [&'a TrackedEvent],
    pub wants: Wants,
    pub if_held: IfHeld,
}

/// What becomes of a command that a gate would hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IfHeld {
    Wait,
    Refuse,
    /// Only [`Order::submit_or_bypass`] goes round the held commands. `submit` refuses.
    Bypass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wants {
    Nothing,
    Event,
    /// The event, to wait for it at once.
    End,
}

impl Request<'_> {
    /// Whether it may change what the lock guards, or the driver needs it to be alone.
    #[inline(always)]
    fn needs_lock_to_itself(&self) -> bool {
        self.queue.is_tracked()
            || self.queue.takes_one_call_at_a_time()
            || self.orders_later_commands()
            || self.after.iter().any(|event| event.is_held())
    }

    /// For a free command: whether it is a map or an unmap that may reach the driver outside the lock.
    pub(super) fn can_leave_lock(&self) -> bool {
        matches!((self.action, self.uses), (Action::Map { .. } | Action::Unmap { .. }, [_]))
            && !self.queue.is_tracked()
            && !self.queue.takes_one_call_at_a_time()
    }

    /// Whether later commands may have to wait for it, or be refused, without naming it.
    #[inline(always)]
    pub(super) fn orders_later_commands(&self) -> bool {
        matches!(self.action, Action::Map { .. } | Action::Unmap { .. } | Action::Barrier)
    }

    #[inline(always)]
    fn should_block(&self) -> bool {
        let is_faster = match self.action {
            Action::Transfer(Direction::Write, area, _) => !is_inline_write(area),
            action => matches!(action, Action::Transfer(..)),
        };
        is_faster && self.wants == Wants::End && self.queue.faults.has(Fault::TransferBlocksAnyway)
    }

    /// Whether an out-of-order queue puts the command behind all earlier ones.
    pub(super) fn waits_for_all(&self) -> bool {
        let ignores_list = self.queue.faults.has(Fault::MarkerIgnoresWaitList);
        !self.queue.is_in_order()
            && match self.action {
                Action::Marker => self.after.is_empty() || ignores_list,
                Action::Barrier => self.after.is_empty(),
                _ => false,
            }
    }

    /// `waits` are what ordering adds to the caller's events.
    pub(super) fn wait_list(&self, waits: &[TrackedEvent]) -> Vec<Raw> {
        self.after.iter().copied().chain(waits).map(|event| event.handle().raw()).collect()
    }
}

impl Order {
    /// Checks and enqueues a command. It gives an event if one is wanted.
    ///
    /// # Safety
    /// As for [`Action::call`]. The queue is open.
    #[inline(always)]
    pub(in crate::object) unsafe fn submit(
        &self,
        request: &Request<'_>,
    ) -> Result<Option<TrackedEvent>> {
        let mut refusal = None;
        // Most commands take this way, which inlines to a few loads around the driver's call.
        if request.after.is_empty() && !request.needs_lock_to_itself() && !request.should_block() {
            let state = self.state.read();
            if !request.queue.is_tracked() && !self.needs_check(request) {
                state.note_uses(request, None);
                // SAFETY: as the caller promises.
                match unsafe { self.enqueue_free(request, &[]) } {
                    Ok(event) => return Ok(event.map(Into::into)),
                    Err(error) => refusal = Some(error),
                }
            }
        }
        // A copy, so that the way above can keep the action in registers.
        let action = *request.action;
        // SAFETY: as the caller promises.
        unsafe { self.submit_with_room(&Request { action: &action, ..*request }, refusal) }
    }

    /// As [`submit`](Self::submit), for the callers whose speed does not justify a copy of its code.
    ///
    /// # Safety
    /// As for `submit`.
    pub(super) unsafe fn submit_out_of_line(
        &self,
        request: &Request<'_>,
    ) -> Result<Option<TrackedEvent>> {
        // SAFETY: as the caller promises.
        unsafe { self.submit_with_room(request, None) }
    }

    /// Some drivers allocate memory at its first command. `refusal` is that of a first try.
    #[inline(never)]
    unsafe fn submit_with_room(
        &self,
        request: &Request<'_>,
        refusal: Option<Error>,
    ) -> Result<Option<TrackedEvent>> {
        // SAFETY: as for `submit`.
        let submit = || unsafe { self.submit_on_zeros(request) };
        match refusal.map_or_else(submit, Err) {
            // The clean-up thread sends unmaps, and must not wait for itself.
            Err(error) if !matches!(request.action, Action::Unmap { .. }) => {
                self.retry_with_room(error, submit)
            }
            sent => sent,
        }
    }

    pub(super) unsafe fn submit_with_waits(
        &self,
        request: &Request<'_>,
    ) -> Result<Option<TrackedEvent>> {
        if !request.needs_lock_to_itself() {
            let state = self.state.read();
            if !request.queue.is_tracked() {
                let waits = self.check(request)?;
                let wait_list = request.wait_list(&waits);
                state.note_uses(request, None);
                // SAFETY: as for `submit`.
                return unsafe {
                    if request.should_block() && wait_list.is_empty() {
                        self.transfer_blocking(request, state)
                    } else {
                        self.enqueue_free(request, &wait_list).map(|event| event.map(Into::into))
                    }
                };
            }
        }
        // SAFETY: as for `submit`.
        unsafe { self.submit_alone(request) }
    }

    /// Refuses what may not run, and gives the events that the command must follow.
    pub(super) fn check(&self, request: &Request<'_>) -> Result<Vec<TrackedEvent>> {
        let is_plain = request.after.is_empty() && !self.needs_check(request);
        if is_plain { Ok(Vec::new()) } else { self.check_in_full(request) }
    }

    /// For a command that names no event.
    #[inline(always)]
    fn needs_check(&self, request: &Request<'_>) -> bool {
        self.lost.get().is_some()
            || !self.unawaited.is_empty()
            || request.uses.iter().any(|usage| usage.needs_check())
    }

    #[inline(never)]
    fn check_in_full(&self, request: &Request<'_>) -> Result<Vec<TrackedEvent>> {
        self.ensure_not_lost()?;
        if request.queue.faults.has(Fault::WaitingDeadlocks)
            && request
                .after
                .iter()
                .any(|event| event.handle().command_type() == Ok(CommandType::USER))
        {
            let device = &request.queue.device;
            return Err(device.lacks("waiting for a user event", "a driver that survives it"));
        }
        // Fault::FailedEventIsIgnored
        request.after.iter().try_for_each(|event| event.ensure_not_failed())?;
        if matches!(request.action, Action::Unmap { .. }) {
            return Ok(Vec::new());
        }
        let mut waits = self.unawaited.before(request)?;
        for usage in request.uses.iter().filter(|usage| usage.needs_check()) {
            let is_launch_in_order =
                matches!(request.action, Action::Launch { .. }) && request.queue.is_in_order();
            let must_look =
                !is_launch_in_order || usage.is_first_write_due_for_a_look(request.queue.id);
            let first_write = if must_look { usage.first_write_under_way()? } else { None };
            for Change { event, queue } in usage.unmaps_under_way()?.into_iter().chain(first_write)
            {
                let is_named = |other: &&TrackedEvent| other.handle().raw() == event.handle().raw();
                if (queue == request.queue.id && request.queue.is_in_order())
                    || request.after.iter().any(is_named)
                {
                    continue;
                }
                // Waiting for it would hold a command that the caller takes to be free.
                if event.is_held() {
                    return Err(Busy::UnmapWaitsForUserEvent.into());
                }
                waits.push(event);
            }
        }
        Ok(waits)
    }

    pub(super) fn ensure_not_lost(&self) -> Result<()> {
        let refusal = |cause: &Error| Error::ContextLost { cause: cause.clone().into() };
        self.lost.get().map(refusal).map_or(Ok(()), Err)
    }

    /// # Safety
    /// As for [`submit`](Self::submit), and the events are alive.
    #[inline]
    pub(super) unsafe fn enqueue_free(
        &self,
        request: &Request<'_>,
        wait_list: &[Raw],
    ) -> Result<Option<OwnedEvent>> {
        let (queue, wants_event) = (request.queue, request.wants != Wants::Nothing);
        // SAFETY: as the caller promises.
        let event = unsafe { queue.enqueue(request.action, wait_list, wants_event, false) }?;
        if wants_event && event.is_none() {
            return Err(self.do_without_event(queue));
        }
        Ok(event)
    }

    /// The command may be using the caller's memory, and there is no event to wait on.
    #[cold]
    pub(super) fn do_without_event(&self, queue: &OrderedQueue) -> Error {
        self.finish_or_lose(queue, no_event())
    }

    /// For an open queue whose commands have no event to wait on, because of `cause`.
    #[cold]
    pub(super) fn finish_or_lose(&self, queue: &OrderedQueue, cause: Error) -> Error {
        // SAFETY: the queue is open.
        let has_finished = !queue.is_tracked() && unsafe { ffi::clFinish(queue.raw) }.is_ok();
        if has_finished { cause } else { self.lose(cause) }
    }

    /// Gives `lock` up for the call, so that no other thread waits for the device.
    ///
    /// # Safety
    /// As for [`submit`](Self::submit).
    #[inline(never)]
    unsafe fn transfer_blocking(
        &self,
        request: &Request<'_>,
        lock: impl Sized,
    ) -> Result<Option<TrackedEvent>> {
        let _claims = Vec::from_iter(request.uses.iter().map(|usage| usage.claim()));
        drop(lock);
        // SAFETY: as the caller promises.
        let sent = unsafe { request.queue.enqueue(request.action, &[], true, true) };
        if sent.is_err() {
            // It may have been the call's wait that failed.
            self.wait_for_free_commands(request.queue);
        }
        sent?.ok_or_else(no_event).map(|event| Some(event.into()))
    }
}

impl State {
    #[inline(always)]
    pub(super) fn note_uses(&self, request: &Request<'_>, node: Option<Id>) {
        for usage in request.uses {
            usage.note(request.queue.id, node, |id| self.knows(id));
        }
    }
}
