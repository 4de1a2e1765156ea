//! Places in queues. Memory that was dropped is unused once its queues have got that far.
//!
//! A checkpoint normally costs a marker. In a context with a single queue it stays *open* instead, and
//! stands for "the end of the queue, whenever somebody asks". Usually nobody does: the next user of the
//! memory is in the same queue, or the queue becomes idle first. Open checkpoints are closed before a
//! second queue or another binding comes, so that they never stand for unrelated work.

use std::sync::Arc;

use super::id::Id;
use super::queue::{End, OrderedQueue, QueueRecord, SharedEnds};
use super::{Order, State};
use crate::error::Result;
use crate::object::handle::OwnedEvent;

#[derive(Debug)]
pub(in crate::object) struct Checkpoint {
    pub(super) queue: Arc<OrderedQueue>,
    /// Unset while the checkpoint is open.
    ends: SharedEnds,
}

impl Checkpoint {
    pub(super) fn behind((event, queue): End) -> Self {
        Self { queue, ends: Arc::new(vec![event.into_handle()].into()) }
    }

    pub(super) fn is_open(&self) -> bool {
        self.ends.get().is_none()
    }

    pub(super) fn is_reached(&self) -> bool {
        self.ends.get().is_some_and(|ends| ends.iter().all(OwnedEvent::has_ended))
    }
}

impl Order {
    /// A checkpoint in each of these queues that is not idle. Gives `None` if one of the users is a held
    /// command, whose end may never come, or if the driver refuses a marker.
    pub(super) fn checkpoints(&self, users: &[Id]) -> Option<Vec<Checkpoint>> {
        self.with_leave_to_enqueue(|state| {
            if users.iter().any(|user| state.graph.node(*user).is_some()) {
                return None;
            }
            let (may_stay_open, mut checkpoints) = (self.has_single_queue(state), Vec::new());
            for record in users.iter().filter_map(|user| state.queues.get(user)) {
                let Some(ends) = record.queue.ends_unless_idle() else { continue };
                if !may_stay_open {
                    close(record, &ends).ok()?;
                }
                checkpoints.push(Checkpoint { queue: Arc::clone(&record.queue), ends });
            }
            Some(checkpoints)
        })
    }

    /// Whether all commands go to one in-order queue, and so wait for all earlier ones anyway.
    pub(super) fn has_single_queue(&self, state: &State) -> bool {
        let mut queues = state.queues.values().filter(|record| !record.queue.is_own);
        queues.next().is_some_and(|record| record.queue.is_in_order())
            && queues.next().is_none()
            && !self.is_shared()
    }

    /// The commands that have yet to end before the checkpoints are reached.
    pub(super) fn ends_at<'a>(
        &self,
        checkpoints: impl IntoIterator<Item = &'a Checkpoint>,
    ) -> Result<Vec<End>> {
        let mut unfinished = Vec::new();
        for Checkpoint { queue, ends } in checkpoints {
            if ends.get().is_none() {
                // A queue without a record has ended all of its commands.
                self.with_leave_to_enqueue(|state| {
                    state.queues.get(&queue.id).map_or(Ok(()), |record| close(record, ends))
                })?;
            }
            for event in ends.get().into_iter().flatten().filter(|event| !event.has_ended()) {
                unfinished.push((event.try_clone()?.into(), Arc::clone(queue)));
            }
        }
        Ok(unfinished)
    }

    pub(super) fn close_checkpoints(&self) {
        self.with_leave_to_enqueue(|state| {
            for record in state.queues.values() {
                // A checkpoint that stays open is closed when it is needed, which reports the error.
                let _ = record.queue.open_ends().map(|ends| close(record, &ends));
            }
        });
    }
}

fn close(record: &QueueRecord, ends: &SharedEnds) -> Result<()> {
    record.queue.stop_sharing(ends);
    // If another thread has come first, its events are as good.
    let _ = ends.set(record.free_ends()?);
    // A queue that is never flushed may never get there.
    record.flush()
}
