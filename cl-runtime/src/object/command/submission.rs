//! From a checked command to its context's order, past the queue's observers.

use crate::error::Result;
use crate::object::action::Action;
use crate::object::event::Origin;
use crate::object::memory::Memory;
use crate::object::order::{IfHeld, Request, TrackedEvent, Usage, Wants, no_event};
#[cfg(feature = "profiler")]
use crate::object::pinned_block::PinnedBlock;
use crate::object::{Event, Queue};

/// The event of a command, if one was wanted.
pub type Sent = Option<TrackedEvent>;

/// Where a command goes, what it waits for, and what the caller wants of it.
#[derive(Clone, Copy, Debug)]
pub struct Submission<'a> {
    pub(super) queue: &'a Queue,
    /// The queue whose observers are told, if any are.
    #[cfg_attr(not(feature = "profiler"), expect(dead_code))]
    pub(super) observed: Option<&'a Queue>,
    pub(super) after: &'a [&'a Event],
    pub(super) wants: Wants,
    pub(super) if_held: IfHeld,
}

impl<'a> Submission<'a> {
    pub(super) fn new(queue: &'a Queue, after: &'a [&'a Event], wants: Wants) -> Self {
        Self { queue, observed: Some(queue), after, wants, if_held: IfHeld::Wait }
    }

    /// The usage of memory that the queue may use.
    pub(super) fn usage<'m>(&self, memory: &'m Memory) -> Result<&'m Usage> {
        ensure!(
            memory.context == *self.queue.context(),
            "the memory belongs to another context than the queue: copy it through the host"
        );
        memory.usage_on(self.queue.device())
    }

    /// # Safety
    /// The action's handles are alive and of the queue's context, its areas are inside their memory,
    /// and the host's memory outlives the command.
    #[inline(never)]
    pub(super) unsafe fn send(self, action: &Action<'_>, uses: &[&Usage]) -> Result<Sent> {
        // SAFETY: as the caller promises.
        unsafe {
            match action.transfers_image() && self.queue.device().crashes_on_images() {
                true => self.send_to_whole_device(*action, uses),
                false => self.send_in_full(*action, uses),
            }
        }
    }

    /// As [`send`](Self::send), for a launch. Most launches inline to a few loads around the driver's call.
    ///
    /// # Safety
    /// As for `send`.
    #[inline(always)]
    pub(super) unsafe fn send_launch(self, action: &Action<'_>, uses: &[&Usage]) -> Result<Sent> {
        let is_plain = self.after.is_empty();
        #[cfg(feature = "profiler")]
        let is_plain = is_plain && self.observed.and_then(Queue::observers).is_none();
        // SAFETY: as the caller promises.
        unsafe {
            if !is_plain {
                return self.send_in_full(*action, uses);
            }
            self.queue.note_own_use();
            self.queue.context().order().submit(&self.request(action, uses, &[]))
        }
    }

    /// Takes a copy of the action, so that a plain launch can keep its action in registers.
    #[inline(never)]
    unsafe fn send_in_full(self, action: Action<'_>, uses: &[&Usage]) -> Result<Sent> {
        self.queue.note_own_use();
        let after = if self.after.is_empty() { Vec::new() } else { self.checked_events()? };
        let (request, order) = (self.request(&action, uses, &after), self.queue.context().order());
        #[cfg(feature = "profiler")]
        if let Some(observers) = self.observed.and_then(Queue::observers) {
            let info = action.info(|host| PinnedBlock::has_pinned(order, host));
            return observers.around(&info, self.wants != Wants::Nothing, |wants_event| {
                // A call that blocks would spoil what observers measure.
                let wants = if wants_event { Wants::Event } else { Wants::Nothing };
                // SAFETY: as for `send`.
                unsafe { order.submit_or_bypass(&Request { wants, ..request }) }
            });
        }
        // SAFETY: as for `send`.
        unsafe { order.submit_or_bypass(&request) }
    }

    /// Tells the observers of the staged transfer `plain`, and has `send` carry it out by other commands.
    #[cfg_attr(not(feature = "profiler"), expect(unused_variables))]
    pub(super) fn send_as(
        self,
        plain: &Action<'_>,
        mut send: impl FnMut(Self) -> Result<TrackedEvent>,
    ) -> Result<Sent> {
        let mut send = || send(Self { observed: None, wants: Wants::Event, ..self }).map(Some);
        #[cfg(feature = "profiler")]
        if let Some(observers) = self.observed.and_then(Queue::observers) {
            return observers.around(&plain.info(|_| true), true, |_| send());
        }
        send()
    }

    /// Whether one of our gates holds the queue or an event that the command waits for.
    pub(super) fn may_be_held(&self) -> bool {
        self.queue.ordered().is_tracked()
            || self.after.iter().any(|event| event.tracked().is_held())
    }

    /// For `Fault::SubDeviceImagesCrash`. Two markers keep the command's place in its own queue.
    #[cold]
    unsafe fn send_to_whole_device(self, action: Action<'_>, uses: &[&Usage]) -> Result<Sent> {
        let whole = &self.queue.on_whole_device()?;
        let marker = Submission { observed: None, wants: Wants::Event, ..self };
        let after = [&marker.event(marker.send_marker()?)?];
        let to = Submission { queue: whole, after: &after, wants: Wants::Event, ..self };
        // SAFETY: as for `send`.
        let command = unsafe { to.send_in_full(action, uses) }?.ok_or_else(no_event)?;
        let (order, after) = (self.queue.context().order(), [&command]);
        let end = marker.request(&Action::Marker, &[], &after);
        // SAFETY: a marker has no handles.
        if whole.flush().and_then(|()| unsafe { order.submit_or_bypass(&end) }).is_err() {
            // The caller must still get the event, because the command may be using its memory.
            let _ = whole.wait_for(&command);
        }
        Ok(Some(command))
    }

    #[inline(always)]
    fn request<'r>(
        self,
        action: &'r Action<'r>,
        uses: &'r [&'r Usage],
        after: &'r [&'r TrackedEvent],
    ) -> Request<'r>
    where
        'a: 'r,
    {
        let Self { queue, wants, if_held, .. } = self;
        Request { queue: queue.ordered(), action, uses, after, wants, if_held }
    }

    /// Sends the steps of one command. Each waits for the one before, so the last one's event speaks
    /// for all.
    ///
    /// # Safety
    /// As for [`send`](Self::send).
    pub(super) unsafe fn send_chain(self, steps: &[Action<'_>], uses: &[&Usage]) -> Result<Sent> {
        let Some((last, earlier)) = steps.split_last() else { return self.send_marker() };
        // A map between two steps would leave the command half done.
        let _claims = Vec::from_iter(uses.iter().filter(|_| steps.len() > 1).map(|it| it.claim()));
        let send = |step, previous: Option<Event>, wants| {
            let previous = previous.as_ref();
            let after = if previous.is_some() { previous.as_slice() } else { self.after };
            // SAFETY: as the caller promises.
            unsafe { Submission { after, wants, ..self }.send(step, uses) }
        };
        let mut previous = None;
        for step in earlier {
            previous = Some(self.event(send(step, previous, Wants::Event)?)?);
        }
        send(last, previous, self.wants)
    }

    /// A command with nothing to do still orders others and has an event.
    pub(super) fn send_marker(self) -> Result<Sent> {
        // SAFETY: it has no handles.
        unsafe { self.send(&Action::Marker, &[]) }
    }

    /// For a submission that wants an event.
    pub(super) fn event(self, sent: Sent) -> Result<Event> {
        Ok(Event::new(sent.ok_or_else(no_event)?, Origin::Command(self.queue.clone())))
    }

    fn checked_events(&self) -> Result<Vec<&'a TrackedEvent>> {
        for event in self.after {
            ensure!(
                event.context() == self.queue.context(),
                "{event:?} is of another context: wait for it on the host instead"
            );
            // A queue that is never flushed may never run the command.
            event.queue().filter(|other| *other != self.queue).map_or(Ok(()), Queue::flush)?;
        }
        Ok(self.after.iter().map(|event| event.tracked()).collect())
    }
}
