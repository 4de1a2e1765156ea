//! Commands that need the lock to themselves: maps, unmaps, and those that may be held.

use std::mem;
use std::ops::Deref;
use std::sync::atomic::Ordering;

use super::event::{NodeState, TrackedEvent};
use super::failure::route::Route;
use super::graph::{Edge, Node};
use super::id::Id;
use super::queue::QueueRecord;
use super::usage::Change;
use super::{IfHeld, Order, OrderedQueue, Request, State, Usage, Wants};
use crate::error::{Busy, Error, Result};
use crate::fault::Fault;
use crate::ffi::Raw;
use crate::object::action::Action;
use crate::object::handle::OwnedEvent;

impl Order {
    /// # Safety
    /// As for [`submit`](Self::submit).
    pub(super) unsafe fn submit_alone(
        &self,
        request: &Request<'_>,
    ) -> Result<Option<TrackedEvent>> {
        // Only these commands can make a queue tracked, or call the driver outside the lock.
        let needs_turn = !request.after.is_empty() || request.orders_later_commands();
        let _turn = needs_turn.then(|| request.queue.turn.lock());
        let mut lock = self.state.write();
        let (state, mut waits) = (&mut *lock, self.check(request)?);
        let is_plain =
            request.after.is_empty() && waits.is_empty() && !request.orders_later_commands();
        if is_plain && !request.queue.is_tracked() {
            state.note_uses(request, None);
            // SAFETY: as the caller promises.
            return unsafe { self.enqueue_free(request, &[]) }.map(|event| event.map(Into::into));
        }
        let sent = if is_plain && let Some(node) = state.node_to_join(request) {
            // SAFETY: as the caller promises.
            unsafe { self.join(state, request, node) }
        } else {
            let holders = state.prepare(request, &mut waits)?;
            if holders.is_empty() && request.can_leave_lock() {
                // SAFETY: as the caller promises, and `waits` keeps its events alive.
                return unsafe { self.map_outside_lock(request, &waits, lock) };
            }
            // SAFETY: as for the map.
            unsafe { self.submit_in_full(state, request, &waits, holders) }
        };
        if self.is_lost() && request.queue.is_tracked() {
            self.end_unseen_command(state, request.queue);
        }
        sent
    }

    /// A command without an event may be using the caller's memory. Only `clFinish` can wait for it,
    /// and only once no gate holds its queue.
    #[cold]
    fn end_unseen_command(&self, state: &mut State, queue: &OrderedQueue) {
        self.fail_all_gates(state);
        if !queue.is_tracked() {
            self.do_without_event(queue);
        }
    }

    /// Adds a command to the last node of an in-order queue.
    unsafe fn join(
        &self,
        state: &mut State,
        request: &Request<'_>,
        id: Id,
    ) -> Result<Option<TrackedEvent>> {
        state.note_uses(request, Some(id));
        let node = state.graph.node_to_extend(id).ok_or_else(closed)?;
        let latch = node.latch.as_ref().filter(|_| self.faults.has(Fault::FailureStopsShort));
        // SAFETY: as for `submit`, and the node keeps its latch alive.
        let event = unsafe {
            self.enqueue_tracked(request, latch.map(OwnedEvent::raw).as_slice(), &mut node.earlier)
        }?;
        node.earlier.push(mem::replace(&mut node.last, event));
        Ok(self.share(request, || node.event()))
    }

    #[inline(never)]
    unsafe fn submit_in_full(
        &self,
        state: &mut State,
        request: &Request<'_>,
        waits: &[TrackedEvent],
        holders: Vec<Edge>,
    ) -> Result<Option<TrackedEvent>> {
        let queue = request.queue;
        if queue.faults.has(Fault::WaitingDeadlocks) {
            if !holders.is_empty() {
                return Err(Busy::WouldWaitForUserEvent.into());
            }
            let events = request.after.iter().copied().chain(waits).map(TrackedEvent::handle);
            events.filter(|it| !it.has_ended()).try_for_each(OwnedEvent::wait_once)?;
        }
        if matches!(request.action, Action::Barrier) {
            queue.has_had_barrier.store(true, Ordering::Relaxed);
        }

        // SAFETY: as for `submit`, and `waits` keeps its events alive.
        let event = unsafe {
            if holders.is_empty() {
                self.add_free(state, request, &request.wait_list(waits))
            } else {
                self.add_held(state, request, waits, holders)
            }
        }?;
        match (request.action, request.uses, &event) {
            (Action::Map { .. }, [usage], _) => usage.begin_mapping(),
            (Action::Unmap { .. }, [usage], Some(event)) => {
                // Another queue's commands are going to wait for it.
                let _ = state.record(queue)?.flush();
                usage.end_mapping(Change { event: event.try_clone()?, queue: queue.id });
            }
            _ => {}
        }
        Ok(event)
    }

    /// Sends a map or an unmap that is free. With `Fault::MapBlocks` the call waits for the device, so
    /// `lock` is given up first. The queue's turn keeps a held command from getting in front.
    unsafe fn map_outside_lock(
        &self,
        request: &Request<'_>,
        waits: &[TrackedEvent],
        lock: impl Deref<Target = State>,
    ) -> Result<Option<TrackedEvent>> {
        let (usage, is_map) = (request.uses[0], matches!(request.action, Action::Map { .. }));
        lock.note_uses(request, None);
        if is_map {
            usage.begin_mapping();
        }
        let claim = self.faults.has(Fault::SubBufferRacesSubmission).then(|| usage.claim());
        drop(lock);
        // SAFETY: as for `submit`.
        let sent = unsafe { self.enqueue_free(request, &request.wait_list(waits)) };
        drop(claim);
        match &sent {
            Err(_) if is_map => usage.abandon_mapping(),
            Ok(Some(event)) if !is_map => {
                // Another queue's commands are going to wait for the unmap.
                let _ = self.flush(request.queue);
                usage.end_mapping(Change {
                    event: event.try_clone()?.into(),
                    queue: request.queue.id,
                });
            }
            _ => {}
        }
        sent.map(|event| event.map(Into::into))
    }

    unsafe fn add_free(
        &self,
        state: &mut State,
        request: &Request<'_>,
        wait_list: &[Raw],
    ) -> Result<Option<TrackedEvent>> {
        state.note_uses(request, None);
        if !request.queue.is_tracked() {
            // SAFETY: as for `submit`.
            return Ok(unsafe { self.enqueue_free(request, wait_list) }?.map(Into::into));
        }
        // SAFETY: as for `submit`.
        let event = unsafe { self.enqueue_tracked(request, wait_list, &mut Vec::new()) }?;
        let shared = self.share(request, || event.try_clone().map(Into::into));
        state.record_mut(request.queue)?.add_free(event);
        Ok(shared)
    }

    unsafe fn add_held(
        &self,
        state: &mut State,
        request: &Request<'_>,
        waits: &[TrackedEvent],
        mut holders: Vec<Edge>,
    ) -> Result<Option<TrackedEvent>> {
        if request.if_held != IfHeld::Wait {
            return Err(Busy::WouldWaitForUserEvent.into());
        }
        state.record_mut(request.queue)?.track()?;
        let mut add = || {
            let mut route = self.route(state, request, waits)?;
            if self.faults.has(Fault::FailureRaces)
                && request.waits_for_all()
                && route.wait_list.is_empty()
            {
                // A wait list would change its meaning, so it follows a marker that has the latch.
                let marker = Request { action: &Action::Marker, ..*request };
                // SAFETY: a marker has no handles.
                let id = unsafe { self.add_node(state, &marker, mem::take(&mut route), &holders) }?;
                holders.push(Edge { id, passes_failure: true });
            }
            // SAFETY: as for `submit`.
            unsafe { self.add_node(state, request, route, &holders) }
        };
        let id = add()
            .inspect_err(|_| _ = state.record_mut(request.queue).and_then(QueueRecord::settle))?;
        state.note_uses(request, Some(id));
        Ok(self.share(request, || state.graph.node(id).ok_or_else(closed)?.event()))
    }

    unsafe fn add_node(
        &self,
        state: &mut State,
        request: &Request<'_>,
        route: Route,
        holders: &[Edge],
    ) -> Result<Id> {
        let (queue, has) = (request.queue, |fault| self.faults.has(fault));
        let Route { mut wait_list, latch, own_queue, kept: waited_for } = route;
        wait_list.extend(latch.as_ref().map(OwnedEvent::raw));
        let target = own_queue.as_ref().map_or(queue, |(_, own)| own);
        let mut earlier = Vec::new();
        // SAFETY: as for `submit`. The route keeps its queue alive.
        let last = unsafe {
            self.enqueue_tracked(&Request { queue: target, ..*request }, &wait_list, &mut earlier)
        }?;

        let is_barrier = matches!(request.action, Action::Barrier);
        // PoCL makes each command wait for the last barrier too, so each needs a latch.
        let needs_latches =
            has(Fault::FailureRaces) && queue.has_had_barrier.load(Ordering::Relaxed);
        let shares_failure =
            has(Fault::FailureSpreads) || !holders.iter().any(|it| it.passes_failure);
        let node = Node {
            state: NodeState::new(),
            queue: queue.id,
            last,
            earlier,
            takes_followers: queue.is_in_order() && shares_failure && !needs_latches,
            breaks_queue: if queue.is_in_order() {
                has(Fault::FailureSpreads)
            } else {
                is_barrier || has(Fault::HoldsOutOfOrderQueue)
            },
            is_barrier,
            latch,
            own_queue: own_queue.map(|(handle, _)| handle),
            waited_for,
        };
        let (id, record) = (node.state.id, state.record_mut(queue)?);
        record.held.insert(id);
        if is_barrier {
            record.barrier = Some(id);
        }
        if request.waits_for_all() {
            record.behind_all = Some(id);
        }
        state.graph.add(node, holders);
        self.releases.lock().hold(id);
        Ok(id)
    }

    /// Each command of a tracked queue has an event. If a marker's event stands in for it, the command's own
    /// goes to `hidden`, because with `Fault::FailedEventIsTouched` it must outlive a failure too.
    unsafe fn enqueue_tracked(
        &self,
        request: &Request<'_>,
        wait_list: &[Raw],
        hidden: &mut Vec<OwnedEvent>,
    ) -> Result<OwnedEvent> {
        // SAFETY: as for `submit`.
        let event = unsafe {
            request
                .queue
                .enqueue_and_keep(request.action, wait_list, true, false, |it| hidden.push(it))
        }?;
        event.ok_or_else(|| self.do_without_event(request.queue))
    }

    /// The caller's reference to a tracked command's event.
    pub(super) fn share(
        &self,
        request: &Request<'_>,
        event: impl FnOnce() -> Result<TrackedEvent>,
    ) -> Option<TrackedEvent> {
        let shared = (request.wants != Wants::Nothing).then(event)?;
        shared.inspect_err(|_| _ = self.do_without_event(request.queue)).ok()
    }
}

impl State {
    pub(super) fn record(&self, queue: &OrderedQueue) -> Result<&QueueRecord> {
        self.queues.get(&queue.id).ok_or_else(closed)
    }

    fn record_mut(&mut self, queue: &OrderedQueue) -> Result<&mut QueueRecord> {
        self.queues.get_mut(&queue.id).ok_or_else(closed)
    }

    /// Refuses a command that its queue cannot take, and gives the gates and nodes that would hold it.
    /// `waits` gains all that the command must wait for.
    fn prepare(
        &mut self,
        request: &Request<'_>,
        waits: &mut Vec<TrackedEvent>,
    ) -> Result<Vec<Edge>> {
        let record = self.record_mut(request.queue)?;
        // A repair that the driver refused is tried again.
        record.settle()?;
        if record.is_broken {
            return Err(Busy::QueueIsBroken.into());
        }
        if let (Action::Map { .. }, [usage]) = (request.action, request.uses) {
            waits.extend(self.earlier_users(usage, request.queue)?);
        }
        self.holders(request, waits)
    }

    fn node_to_join(&self, request: &Request<'_>) -> Option<Id> {
        let record = self.queues.get(&request.queue.id).filter(|record| !record.is_broken)?;
        let id = record.held.newest()?;
        (request.if_held == IfHeld::Wait && self.graph.node(id)?.takes_followers).then_some(id)
    }

    /// What a map on `queue` must wait for: each queue's free commands, and the held ones that use
    /// the memory.
    fn earlier_users(&self, usage: &Usage, queue: &OrderedQueue) -> Result<Vec<TrackedEvent>> {
        if usage.is_claimed() {
            return Err(Busy::Transferring.into());
        }
        let is_implied = |other: Id| other == queue.id && queue.is_in_order();
        let spreads = queue.faults.has(Fault::FailureSpreads);
        let mut events = Vec::new();
        for id in usage.users() {
            if let Some(record) = self.queues.get(&id).filter(|_| !is_implied(id)) {
                events.extend(record.free_ends()?.into_iter().map(TrackedEvent::from));
                // A queue that is never flushed may never run them.
                record.flush()?;
            } else if let Some(node) = self.graph.node(id)
                && node.state.is_held()
                && !is_implied(node.queue)
                // Only where failure does not spread are we sure that a failing node never runs.
                && (spreads || !node.state.is_failing())
            {
                events.push(node.event()?);
            }
        }
        Ok(events)
    }

    /// The gates and nodes that would hold the command. It adds to `waits` those that the driver
    /// might not wait for by itself.
    fn holders(&self, request: &Request<'_>, waits: &mut Vec<TrackedEvent>) -> Result<Vec<Edge>> {
        let (queue, record) = (request.queue, self.record(request.queue)?);
        let mut holders = Vec::new();
        if queue.is_in_order() {
            let passes_failure = queue.faults.has(Fault::FailureSpreads);
            holders.extend(record.held.newest().map(|id| Edge { id, passes_failure }));
        } else if request.waits_for_all() {
            holders.extend(record.held_ends().map(|id| Edge { id, passes_failure: true }));
        } else {
            let in_front = match queue.faults.has(Fault::HoldsOutOfOrderQueue) {
                true => record.held.newest(),
                // Fault::BarrierForgetsBarrier
                false => record.barrier.filter(|id| record.held.contains(*id)),
            };
            waits.extend(in_front.and_then(|id| self.graph.node(id)).map(Node::event).transpose()?);
        }
        let named = request.after.iter().copied().chain(&*waits).filter_map(|it| it.held_node());
        holders.extend(named.map(|node| Edge { id: node.id, passes_failure: true }));

        let is_failing = |id| self.graph.node(id).is_some_and(|node| node.state.is_failing());
        if holders.iter().any(|holder| holder.passes_failure && is_failing(holder.id)) {
            return Err(Busy::BehindFailure.into());
        }
        Ok(holders)
    }
}

/// A wrapper keeps its queue open, so no caller sees this.
fn closed() -> Error {
    Error::Other("the queue has been closed".into())
}
