//! How a held command goes to the driver, so that the driver survives the failure of its gates.

use std::slice;
use std::sync::atomic::Ordering;
use std::time::Instant;

use crate::error::Result;
use crate::fault::Fault;
use crate::ffi::{self, Raw};
use crate::object::action::Action;
use crate::object::handle::{Owned, OwnedEvent};
use crate::object::order::event::TrackedEvent;
use crate::object::order::graph::Node;
use crate::object::order::queue::QueueRecord;
use crate::object::order::{Order, OrderedQueue, Request, State};
use crate::types::QueueProperties;

#[derive(Default)]
pub(in crate::object::order) struct Route {
    /// Without the latch.
    pub wait_list: Vec<Raw>,
    pub latch: Option<OwnedEvent>,
    /// An in-order queue for this command alone.
    pub own_queue: Option<(Owned, OrderedQueue)>,
    /// Events of the wait list that must live as long as the command is held.
    pub kept: Vec<OwnedEvent>,
}

impl Order {
    /// `waits` are what ordering adds to the caller's events. The queue is tracked.
    pub(in crate::object::order) fn route(
        &self,
        state: &State,
        request: &Request<'_>,
        waits: &[TrackedEvent],
    ) -> Result<Route> {
        let (queue, has) = (request.queue, |fault| self.faults.has(fault));
        let (mut route, mut events) = (Route::default(), Vec::new());
        if has(Fault::FailureBreaksQueue) && !queue.is_in_order() {
            let properties = queue.properties & QueueProperties::PROFILING_ENABLE;
            route.own_queue = Some(self.unlisted_queue(&queue.device, properties)?);
            events = state.events_in_front(request)?;
        }
        if has(Fault::FailureSkipsEarlier) {
            // SAFETY: the queue is open.
            events.push(unsafe { queue.enqueue_own(Action::Marker, &[]) }?.into());
        }
        for event in request.after.iter().copied().chain(waits) {
            events.push(event.try_clone()?);
        }

        let is_miscounted =
            has(Fault::FailureIsMiscounted) && events.iter().any(TrackedEvent::is_held);
        if is_miscounted {
            // The latch stands for the gates, and the queue's order for its own commands.
            let is_elsewhere = |event: &TrackedEvent| {
                let node = event.held_node().and_then(|it| state.graph.node(it.id));
                node.is_some_and(|node| node.queue != queue.id || !queue.is_in_order())
            };
            let held = events.extract_if(.., |event| event.is_held());
            let elsewhere = Vec::from_iter(held.filter(is_elsewhere));
            if !elsewhere.is_empty() {
                events.push(self.end_without_failure(queue, &elsewhere)?.into());
            }
        }
        if is_miscounted || has(Fault::FailureRaces) || has(Fault::FailureStopsShort) {
            // SAFETY: the context is alive, and we own the new reference.
            route.latch =
                Some(unsafe { OwnedEvent::new(ffi::clCreateUserEvent(self.context.raw)?) });
        }
        route.wait_list = events.iter().map(|event| event.handle().raw()).collect();
        if [Fault::FailedEventIsTouched, Fault::FailureIsMiscounted, Fault::FailureSkipsEarlier]
            .into_iter()
            .any(has)
        {
            route.kept = events.into_iter().map(TrackedEvent::into_handle).collect();
        }
        Ok(route)
    }

    /// An event that ends after these held commands and never fails, on a driver that does not spread
    /// failure along a queue. Its queue is a new one, so a command that is refused leaves no trace.
    fn end_without_failure(
        &self,
        like: &OrderedQueue,
        events: &[TrackedEvent],
    ) -> Result<OwnedEvent> {
        let (handle, queue) = self.unlisted_queue(&like.device, QueueProperties::empty())?;
        // SAFETY: `handle` keeps the queue alive.
        let mark = |after| unsafe { queue.enqueue_own(Action::Marker, after) };
        let marked = events.iter().try_for_each(|it| mark(slice::from_ref(it.handle())).map(drop));
        let end = marked.and_then(|()| mark(&[]));
        self.release_elsewhere(handle);
        end
    }

    /// For a node that is no longer held: makes its queue's later markers and barriers wait for it.
    pub(in crate::object::order) fn leave_own_queue(
        &self,
        node: &mut Node,
        record: Option<&QueueRecord>,
    ) {
        let Some(own_queue) = node.own_queue.take() else { return };
        if let Some(record) = record.filter(|_| !node.state.is_failing()) {
            let action = if node.is_barrier { Action::Barrier } else { Action::Marker };
            // SAFETY: the record keeps the queue alive.
            if unsafe { record.queue.enqueue_own(action, slice::from_ref(&node.last)) }.is_err() {
                self.wait_under_lock(&node.last, Instant::now());
            }
        }
        self.release_elsewhere(own_queue);
    }
}

impl State {
    /// What an out-of-order queue would make the command wait for, beside a barrier that is held.
    fn events_in_front(&self, request: &Request<'_>) -> Result<Vec<TrackedEvent>> {
        let (record, mut events) = (self.record(request.queue)?, Vec::new());
        if request.waits_for_all() {
            let held = record.held_ends().filter_map(|id| self.graph.node(id));
            events = held.map(Node::event).collect::<Result<_>>()?;
        }
        if request.waits_for_all() || request.queue.has_had_barrier.load(Ordering::Relaxed) {
            events.extend(record.free_ends()?.into_iter().map(TrackedEvent::from));
        }
        Ok(events)
    }
}
