//! Zeroing new memory as late as possible: just before its first command, or when its handle is lent.
//!
//! The fill goes into the queue of that first command, where it costs the least. A gate must never hold
//! the fill, so in a queue that a gate may be holding, it goes to a queue of the context's own.

use std::sync::Arc;

use opencl_sys::CL_MEM_COPY_HOST_PTR;

use super::blank::Blank;
use super::checkpoint::Checkpoint;
use super::queue::{QueueRecord, no_event};
use super::room::lacks_memory;
use super::usage::Change;
use super::{IfHeld, Order, OrderedQueue, Request, TrackedEvent, Usage, Wants};
use crate::error::{Busy, Error, Result};
use crate::ffi;
use crate::object::action::{Action, Area, Form};
use crate::object::handle::Owned;

impl Order {
    /// Makes memory that has had no command look like zeros.
    ///
    /// # Safety
    /// `all` is the whole object, which lives as long as its usage. Every device can fill the object.
    pub(in crate::object) unsafe fn zero_later(
        &self,
        usage: &Usage,
        all: Area,
        earlier: Vec<Checkpoint>,
    ) {
        usage.make_blank(Blank { all, earlier });
    }

    /// Submits a command, after the fills that its memory still needs.
    ///
    /// # Safety
    /// As for [`submit`](Self::submit).
    pub(super) unsafe fn submit_on_zeros(
        &self,
        request: &Request<'_>,
    ) -> Result<Option<TrackedEvent>> {
        let mut overwritten = None;
        for usage in request.uses.iter().filter(|usage| usage.needs_check()) {
            let mut blank = usage.blank().lock();
            // Another binding's user event could hold or fail the command without our knowledge.
            if blank.as_ref().is_some_and(|it| it.is_overwritten_by(request.action))
                && !self.is_shared()
            {
                overwritten = Some(usage);
            } else {
                self.zero(usage, &mut blank, Some(request.queue))?;
            }
        }
        if let Some(usage) = overwritten {
            let mut blank = usage.blank().lock();
            // SAFETY: as the caller promises.
            match unsafe { self.overwrite(usage, &mut blank, request) } {
                None => self.zero(usage, &mut blank, Some(request.queue))?,
                Some(sent) => return sent,
            }
        }
        // SAFETY: as the caller promises.
        unsafe { self.submit_with_waits(request) }
    }

    /// Sends a command in the place of the fill. Gives `None` if a gate would hold the command, and so
    /// could fail it, or if another thread has come first.
    unsafe fn overwrite(
        &self,
        usage: &Usage,
        blank: &mut Option<Blank>,
        request: &Request<'_>,
    ) -> Option<Result<Option<TrackedEvent>>> {
        // SAFETY: as for `submit`.
        match unsafe { self.send_first_write(blank.as_ref()?, request) } {
            Err(Error::Busy { cause: Busy::WouldWaitForUserEvent }) => None,
            Err(error) => Some(Err(error)),
            Ok(write) => {
                let callers = self.share(request, || write.event.try_clone());
                usage.begin_first_write(write);
                *blank = None;
                Some(Ok(callers))
            }
        }
    }

    /// Enqueues the fill if the memory is blank, for a command of `queue` or for another binding.
    fn zero(
        &self,
        usage: &Usage,
        blank: &mut Option<Blank>,
        queue: Option<&OrderedQueue>,
    ) -> Result<()> {
        if let Some(memory) = blank {
            let in_place = queue.filter(|queue| !queue.is_tracked() && !self.is_shared());
            let fill = in_place.and_then(|queue| {
                let mut ways = memory
                    .small_write(&queue.device)
                    .into_iter()
                    .chain([memory.fill(&queue.device)]);
                ways.find_map(|action| self.write_zeros(memory, queue, &action).ok())
            });
            usage.begin_first_write(fill.map_or_else(|| self.zero_aside(memory), Ok)?);
            *blank = None;
        }
        if let Some(other) =
            usage.queue_of_first_write().filter(|it| queue.is_none_or(|queue| queue.id != *it))
        {
            // A queue that is never flushed may never run the write.
            let _ = self.state.read().queues.get(&other).map(QueueRecord::flush);
        }
        Ok(())
    }

    fn zero_aside(&self, blank: &Blank) -> Result<Change> {
        let roomiest = self.devices.iter().min_by_key(|it| !it.facts().max_mem_alloc_size);
        let queue = self.own_queue(roomiest.unwrap_or(&self.devices[0]), false)?;
        self.write_zeros(blank, &queue, &blank.fill(&queue.device)).or_else(|refusal| {
            let can_copy = blank.all.form != Form::Svm && !lacks_memory(&refusal);
            can_copy.then(|| self.copy_zeros(blank, &queue)).flatten().ok_or(refusal)
        })
    }

    /// For a driver that refuses the fill. Unlike a write, a copy is allowed whatever the memory's flags.
    #[cold]
    fn copy_zeros(&self, blank: &Blank, queue: &OrderedQueue) -> Option<Change> {
        let size = blank.all.bytes;
        let zeros = bytemuck::try_zeroed_vec::<u8>(size).ok()?;
        // SAFETY: the driver reads that many bytes now, and we own the new reference.
        let source = unsafe {
            let host = zeros.as_ptr().cast();
            let raw = ffi::clCreateBuffer(self.context(), CL_MEM_COPY_HOST_PTR, size, host).ok()?;
            Owned::new(raw, ffi::clReleaseMemObject)
        };
        let copy = Action::Copy { from: &Area::range(source.raw, 0, size), into: &blank.all };
        let sent = self.write_zeros(blank, queue, &copy);
        self.release_elsewhere(source);
        sent.ok()
    }

    fn write_zeros(
        &self,
        blank: &Blank,
        queue: &OrderedQueue,
        action: &Action<'_>,
    ) -> Result<Change> {
        let (wants, if_held) = (Wants::Event, IfHeld::Refuse);
        let request = Request { queue, action, uses: &[], after: &[], wants, if_held };
        // SAFETY: the action names live memory of this context, and on the host only static zeros.
        unsafe { self.send_first_write(blank, &request) }
    }

    unsafe fn send_first_write(&self, blank: &Blank, request: &Request<'_>) -> Result<Change> {
        let wants = if request.wants == Wants::End { Wants::End } else { Wants::Event };
        let is_implied =
            |it: &&Checkpoint| it.queue.id == request.queue.id && it.queue.is_in_order();
        let earlier = self.ends_at(blank.earlier.iter().filter(|it| !is_implied(it)))?;
        let mut after = request.after.to_vec();
        after.extend(earlier.iter().map(|(event, _)| event));
        let request = Request { after: &after, wants, if_held: IfHeld::Refuse, ..*request };
        // SAFETY: as for `submit`.
        let event = unsafe { self.submit_with_waits(&request) }?.ok_or_else(no_event)?;
        Ok(Change { event, queue: request.queue.id })
    }

    /// Before memory goes to another binding, whose commands cannot wait for ours on the device: zeroes
    /// the memory if it is blank, and waits for that and for the unmaps of dropped guards.
    pub(in crate::object) fn settle(&self, usage: &Usage) {
        if !usage.needs_check() {
            return;
        }
        // There is nobody to tell of a failure here. Our next command on the memory shows it.
        let _ = self.with_room(|| self.zero(usage, &mut usage.blank().lock(), None));
        let unmaps = usage.unfinished_unmaps().into_iter();
        let first_write = usage.first_write_under_way().unwrap_or_default();
        for change in unmaps.filter(|it| self.is_sure_to_end(&it.event)).chain(first_write) {
            self.wait_for_change(&change);
        }
    }

    /// For the drop of the whole storage: the commands on the memory that its usage does not list. Those are its first write, or
    /// if it is still blank, the commands of its earlier owner.
    pub(in crate::object) fn take_unseen_users(&self, usage: &Usage) -> Vec<Checkpoint> {
        if !usage.needs_check() {
            return Vec::new();
        } else if let Some(blank) = usage.blank().lock().take() {
            return blank.earlier;
        }
        let first_write = usage.take_first_write().and_then(|write| {
            Some((write.event, Arc::clone(&self.state.read().queues.get(&write.queue)?.queue)))
        });
        Vec::from_iter(first_write.map(Checkpoint::behind))
    }
}
