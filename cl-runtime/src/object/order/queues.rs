//! A queue's life in the order: opening it, flushing and finishing it, and closing it.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::aging::AGING;
use super::blocking::may_block;
use super::event::TrackedEvent;
use super::queue::{QueueRecord, create_queue};
use super::{Order, OrderedQueue, State};
use crate::error::Result;
use crate::fault::Fault;
use crate::ffi;
use crate::object::Device;
use crate::object::handle::Owned;
use crate::types::QueueProperties;

/// How long the drop of an idle queue gives its last marker, to spare the program two threads.
const PATIENCE_WITH_MARKER: Duration = Duration::from_millis(2);

impl Order {
    pub(in crate::object) fn create_queue(
        &self,
        device: &Device,
        properties: QueueProperties,
    ) -> Result<Owned> {
        create_queue(&self.context, device, properties)
    }

    /// Takes a wrapper's reference, until [`close_queue`](Self::close_queue). An adopted handle may
    /// be open already.
    pub(in crate::object) fn open_queue(
        &self,
        handle: Owned,
        device: &Device,
        properties: QueueProperties,
        is_adopted: bool,
    ) -> Arc<OrderedQueue> {
        if is_adopted {
            self.note_other_binding();
        }
        self.close_checkpoints();
        let queues = &mut self.state.write().queues;
        let has_it = |record: &&QueueRecord| record.queue.raw == handle.raw;
        let known = is_adopted.then(|| queues.values().find(has_it)).flatten();
        let new = OrderedQueue::new(&handle, device, properties);
        let id = known.map_or(new.id, |record| record.queue.id);
        let record = queues.entry(id).or_insert_with(|| QueueRecord::new(new));
        record.handles.push(handle);
        Arc::clone(&record.queue)
    }

    pub(in crate::object) fn flush(&self, queue: &OrderedQueue) -> Result<()> {
        if queue.faults.has(Fault::RunsInsideCalls) {
            return self.state.read().record(queue)?.flush();
        }
        // SAFETY: the queue is open.
        unsafe { ffi::clFlush(queue.raw) }
    }

    /// Events whose end means that the queue's commands so far have ended.
    pub(in crate::object) fn ends(&self, queue: &OrderedQueue) -> Result<Vec<TrackedEvent>> {
        self.with_leave_to_enqueue(|state| {
            let record = state.record(queue)?;
            let mut ends = Vec::from_iter(record.free_ends()?.into_iter().map(TrackedEvent::from));
            for node in record.held.iter().filter_map(|id| state.graph.node(id)) {
                ends.push(node.event()?);
            }
            Ok(ends)
        })
    }

    pub(super) fn wait_for_free_commands(&self, queue: &OrderedQueue) {
        let ends = self.with_leave_to_enqueue(|state| state.record(queue)?.free_ends());
        for event in ends.map_err(|cause| self.finish_or_lose(queue, cause)).unwrap_or_default() {
            let _ = self.wait(&event.into(), Some(queue));
        }
    }

    pub(super) fn with_leave_to_enqueue<R>(&self, work: impl Fn(&State) -> R) -> R {
        match self.faults.has(Fault::WaitingDeadlocks) {
            true => work(&self.state.write()),
            false => work(&self.state.read()),
        }
    }

    /// Releases a wrapper's reference. If `is_used`, that is after the commands so far have ended.
    pub(in crate::object) fn close_queue(
        self: &Arc<Self>,
        queue: &Arc<OrderedQueue>,
        is_used: bool,
    ) {
        let seems_idle = !queue.may_be_busy();
        let ends = self.last_ends(queue, is_used);
        let patience =
            if seems_idle && may_block() { PATIENCE_WITH_MARKER } else { Duration::ZERO };
        if !self.end_within(patience, &ends, queue) {
            self.leave_unawaited(queue);
        }
        self.release_queue_after(ends, queue, is_used);
    }

    /// As [`close_queue`](Self::close_queue), for a queue whose one command is an unmap. Later commands follow that
    /// by themselves. They must not follow a marker behind it, which `Fault::FailureLingers` may fail.
    pub(super) fn close_queue_of_unmap(self: &Arc<Self>, queue: &Arc<OrderedQueue>) {
        self.release_queue_after(self.last_ends(queue, true), queue, true);
    }

    fn last_ends(&self, queue: &OrderedQueue, is_used: bool) -> Vec<TrackedEvent> {
        self.close_checkpoints();
        let ends = if is_used { self.ends(queue) } else { Ok(Vec::new()) };
        // Once its record has gone, no map waits for its commands.
        ends.map_err(|cause| self.finish_or_lose(queue, cause)).unwrap_or_default()
    }

    fn release_queue_after(
        self: &Arc<Self>,
        ends: Vec<TrackedEvent>,
        queue: &Arc<OrderedQueue>,
        is_used: bool,
    ) {
        let ends = Vec::from_iter(ends.into_iter().map(|event| (event, Arc::clone(queue))));
        let (order, id, device) = (Arc::clone(self), queue.id, queue.device.clone());
        let must_age =
            is_used && !queue.is_in_order() && queue.faults.has(Fault::TaskDestroysQueue);
        self.after_ends(ends, move |_| {
            let mut state = order.state.write();
            let Some(record) = state.queues.get_mut(&id) else { return };
            let ours = record.handles.pop();
            let rest = record.handles.is_empty().then(|| state.queues.remove(&id));
            drop(state);
            rest.iter().for_each(|_| order.unawaited.forget(id));
            order.release(move || {
                drop(rest);
                let references = (ours, device);
                if must_age {
                    AGING.add(Box::new(references));
                }
            });
        });
    }

    fn end_within(&self, patience: Duration, ends: &[TrackedEvent], queue: &OrderedQueue) -> bool {
        let have_ended = || ends.iter().all(|event| event.handle().has_ended());
        let began = Instant::now();
        // Under `Fault::RunsInsideCalls`, a flush would hang behind a gate that is unseen.
        if !ends.is_empty() && !patience.is_zero() && !self.may_gates_hold_unseen() {
            let _ = self.flush(queue);
            while !have_ended() && began.elapsed() < patience {
                thread::yield_now();
            }
        }
        have_ended()
    }
}
