//! Making and setting gates, and what follows for the commands that they held.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use super::event::{FAILURE, NodeState, TrackedEvent};
use super::failure::kept_events::{self, FailedEvents};
use super::graph::Node;
use super::id::{Id, IdSet};
use super::queue::QueueRecord;
use super::{Order, State};
use crate::error::{Result, Status};
use crate::fault::Fault;
use crate::ffi;
use crate::object::handle::OwnedEvent;
use crate::types::ExecutionStatus;

impl Order {
    pub(in crate::object) fn new_gate(&self) -> Result<TrackedEvent> {
        // SAFETY: the context is alive, and we own the new reference.
        let handle = unsafe { OwnedEvent::new(ffi::clCreateUserEvent(self.context.raw)?) };
        let node = NodeState::new();
        self.state.write().gates.insert(handle.raw(), Arc::clone(&node));
        Ok(TrackedEvent::of(&node, handle))
    }

    /// An event from outside may be one of our gates or held commands.
    pub(in crate::object) fn adopt_event(&self, handle: OwnedEvent) -> TrackedEvent {
        self.note_other_binding();
        let (state, raw) = (self.state.read(), handle.raw());
        match state.gates.get(&raw).or_else(|| state.graph.node_of(raw).map(|node| &node.state)) {
            Some(node) => TrackedEvent::of(node, handle),
            None => handle.into(),
        }
    }

    /// Notes that our commands may come to wait for another binding's, and so for our own gates.
    pub(in crate::object) fn note_other_binding(&self) {
        if !self.has_other_binding.load(Ordering::Relaxed) {
            self.has_other_binding.store(true, Ordering::Relaxed);
            self.close_checkpoints();
        }
    }

    /// Notes that a gate's handle is out. Other code may now wait for the gate, and may set it.
    pub(in crate::object) fn lend_gate(self: &Arc<Self>, gate: &TrackedEvent) {
        let Some(node) = gate.held_node().filter(|it| !it.is_lent.load(Ordering::Relaxed)) else {
            return;
        };
        let state = self.state.read();
        if !node.is_held() || node.is_lent.swap(true, Ordering::Relaxed) {
            return;
        }
        self.lent_gates.fetch_add(1, Ordering::Relaxed);
        drop(state);
        self.close_checkpoints();
        if !self.faults.has(Fault::RunsInsideCalls)
            && let Ok(kept) = gate.try_clone()
        {
            let order = Arc::downgrade(self);
            let _ = self.watch(gate, None, move || {
                if let Some(order) = order.upgrade().filter(|_| kept.is_held()) {
                    Arc::clone(&order).clean_up(move || _ = order.complete_gate(&kept));
                }
            });
        }
    }

    pub(in crate::object) fn complete_gate(self: &Arc<Self>, gate: &TrackedEvent) -> Result<()> {
        // A wait may have given up on a command that it holds, so that one must never run.
        let alive = self.ensure_not_lost();
        alive
            .clone()
            .and(self.set_gate(gate, if alive.is_ok() { Status::SUCCESS } else { FAILURE }))
    }

    pub(in crate::object) fn fail_gate(self: &Arc<Self>, gate: &TrackedEvent) -> Result<()> {
        self.set_gate(gate, FAILURE)
    }

    /// Whether another binding has a queue or a gate, and so may hold commands without our knowledge.
    pub(in crate::object) fn is_shared(&self) -> bool {
        self.has_other_binding.load(Ordering::Relaxed)
            || self.lent_gates.load(Ordering::Relaxed) > 0
    }

    /// Takes note of the gates that another binding has set, where no watcher may look for that.
    pub(super) fn follow_lent_gates(&self) {
        if self.lent_gates.load(Ordering::Relaxed) > 0 {
            let is_set = |gate: &TrackedEvent| gate.handle().has_ended();
            self.set_gates(&mut self.state.write(), is_set, Status::SUCCESS);
        }
    }

    pub(super) fn fail_all_gates(&self, state: &mut State) {
        self.set_gates(state, |gate| !gate.is_failing(), FAILURE);
    }

    fn set_gates(&self, state: &mut State, is_chosen: fn(&TrackedEvent) -> bool, status: Status) {
        let unset = state.gates.iter().map(|(raw, node)| (*raw, Arc::clone(node)));
        for (raw, node) in Vec::from_iter(unset) {
            // SAFETY: its owner needs the lock to give it up, and the reference is only borrowed.
            let gate = TrackedEvent::of(&node, unsafe { OwnedEvent::new(raw) });
            if is_chosen(&gate) {
                let _ = self.set_gate_in(state, &gate, status);
            }
            mem::forget(gate.into_handle());
        }
    }

    fn set_gate(self: &Arc<Self>, gate: &TrackedEvent, status: Status) -> Result<()> {
        let outcome = self.set_gate_in(&mut self.state.write(), gate, status);
        self.run_due_releases();
        if self.faults.has(Fault::FailedEventIsTouched) {
            kept_events::release_old();
        }
        outcome
    }

    fn set_gate_in(&self, state: &mut State, gate: &TrackedEvent, status: Status) -> Result<()> {
        let handle = gate.handle();
        let Some(node) = gate.held_node() else { return handle.set_status(status) };
        let is_lent = node.is_lent.load(Ordering::Relaxed);
        let fails = match is_lent.then(|| handle.status()) {
            Some(Ok(theirs)) if theirs.has_ended() => theirs != ExecutionStatus::Complete,
            _ => status != Status::SUCCESS,
        };
        // Before the driver wakes any thread that waits for them.
        let failing = match fails {
            true => state.graph.fail_from(node.id, |edge| edge.passes_failure),
            false => Vec::new(),
        };

        let set = || self.set_status_with_room(state, handle, status, &failing);
        let outcome = set().or_else(|error| if handle.has_ended() { Err(error) } else { set() });
        if let Err(error) = &outcome
            && !handle.has_ended()
        {
            // All that it holds stays held for good.
            node.fail();
            state.graph.fail_from(node.id, |_| true);
            return Err(self.lose(error.clone()));
        }
        node.end_hold();
        state.gates.remove(&handle.raw());
        self.lent_gates.fetch_sub(is_lent.into(), Ordering::Relaxed);
        self.follow_gate(state, node.id, &failing);
        outcome
    }

    /// Brings the nodes and queues up to date with a gate that has been set.
    fn follow_gate(&self, state: &mut State, gate: Id, failing: &[Id]) {
        let (mut queues, mut failed) = (IdSet::default(), FailedEvents::default());
        for node in failing.iter().filter_map(|id| state.graph.node(*id)) {
            let mut record = state.queues.get_mut(&node.queue);
            if let Some(record) = &mut record {
                record.is_broken |= node.breaks_queue;
            }
            let needs_latch_to_fail = self.faults.has(Fault::FailureIsMiscounted)
                || (self.faults.has(Fault::FailureStopsShort) && !node.last.has_ended());
            if let Some(latch) = node.latch.as_ref().filter(|_| needs_latch_to_fail) {
                let _ = latch.set_status(FAILURE);
            }
            // PoCL fails it at once, whatever else it waits for.
            if self.faults.has(Fault::FailureSpreads) && node.last.has_ended() {
                self.end_hold(node, record);
                queues.insert(node.queue);
            }
        }
        let (mut with_failures, mut waiting_since) = (IdSet::default(), None);
        for mut node in state.graph.remove_from(gate) {
            let (queue, mut record) = (node.queue, state.queues.get_mut(&node.queue));
            queues.insert(queue);
            if let Some(latch) = node.latch.as_ref().filter(|latch| !latch.has_ended()) {
                let _ = latch.set_status(Status::SUCCESS);
            }
            if node.state.is_failing() && self.faults.has(Fault::FailureSpreads) {
                // Until the driver has got this far, it would fail new commands too.
                self.wait_under_lock(&node.last, *waiting_since.get_or_insert_with(Instant::now));
            }
            self.end_hold(&node, record.as_deref_mut());
            self.leave_own_queue(&mut node, record.as_deref());
            let (is_failing, Node { last, earlier, waited_for, .. }) =
                (node.state.is_failing(), node);
            if is_failing && self.faults.has(Fault::FailedEventIsTouched) {
                failed.events.extend(earlier.into_iter().chain([last]));
                failed.waited_for.extend(waited_for);
                with_failures.insert(queue);
                continue;
            }
            state.graph.recycle(earlier);
            if let Some(record) = record.filter(|_| !is_failing) {
                record.add_free(last);
            }
        }

        for queue in queues.iter() {
            // If the repair fails, the queue's next command tries it again and gets the error.
            let _ = state.queues.get_mut(&queue).map(QueueRecord::settle);
        }
        if !failed.events.is_empty() {
            for record in with_failures.iter().filter_map(|queue| state.queues.get(&queue)) {
                failed.waited_for.append(&mut record.free_ends().unwrap_or_default());
            }
            kept_events::keep(FailedEvents { devices: self.devices.clone(), ..failed });
        }
    }

    fn end_hold(&self, node: &Node, record: Option<&mut QueueRecord>) {
        if node.state.end_hold() {
            record.into_iter().for_each(|record| record.held.remove(node.state.id));
            self.releases.lock().end_hold(node.state.id);
        }
    }
}
