//! What a context must remember while one of its user events is unset.

use std::mem;

use super::handle::{OwnedEvent, ReleaseHold};
use crate::ffi::Raw;
use crate::{Query, info};

/// Hidden events are first checked for completion when there are this many.
const FIRST_PRUNING: usize = 1024;

type Task = Box<dyn FnOnce() + Send + Sync>;

#[derive(Default)]
pub(super) struct Gates {
    unset: Vec<Gate>,
    /// PoCL 3.1 aborts if a gate fails under a command whose event nobody holds.
    hidden_events: Vec<OwnedEvent>,
    left_by_last_pruning: usize,
    /// Clean-ups that would block behind a gate.
    tasks: Vec<Task>,
    /// The bits of the queues that have had a command since.
    queues: u64,
    /// Once a command has failed, PoCL lets later ones overtake those before it.
    has_failed_commands: bool,
}

struct Gate {
    event: Raw,
    /// Taken once a command waits for the gate.
    hold: Option<ReleaseHold>,
}

impl Gates {
    #[inline]
    pub fn any_unset(&self) -> bool {
        !self.unset.is_empty()
    }

    pub fn add(&mut self, event: Raw) {
        self.unset.push(Gate { event, hold: None });
    }

    /// Notes that a command of the queue with this bit is about to wait for these events.
    pub fn wait_for(&mut self, queue: u64, events: &[Raw]) {
        self.queues |= queue;
        for gate in self.unset.iter_mut().filter(|gate| events.contains(&gate.event)) {
            gate.hold.get_or_insert_with(ReleaseHold::new);
        }
    }

    /// Keeps a reference to a command's event, and gives one back if it is wanted.
    pub fn hide(&mut self, event: OwnedEvent, is_wanted: bool) -> Option<OwnedEvent> {
        if self.hidden_events.len() >= FIRST_PRUNING.max(2 * self.left_by_last_pruning) {
            self.hidden_events.retain(|event| {
                let status = info::CL_EVENT_COMMAND_EXECUTION_STATUS::read(event);
                !status.is_ok_and(|status| status.has_ended())
            });
            self.left_by_last_pruning = self.hidden_events.len();
        }
        if is_wanted {
            self.hidden_events.extend(event.try_clone());
            return Some(event);
        }
        self.hidden_events.push(event);
        None
    }

    pub fn postpone(&mut self, task: Task) {
        self.tasks.push(task);
    }

    pub fn note_failure(&mut self, event: Raw) {
        self.has_failed_commands |=
            self.unset.iter().any(|gate| gate.event == event && gate.hold.is_some());
    }

    /// The bits of the queues whose order cannot be trusted until they have been emptied.
    pub fn disordered_queues(&self) -> u64 {
        if self.has_failed_commands { self.queues } else { 0 }
    }

    /// Forgets a gate that has been set. Call the result once the lock is released.
    pub fn remove(&mut self, event: Raw) -> impl FnOnce() + use<> {
        let gate = self.unset.extract_if(.., |gate| gate.event == event).next();
        let rest = if self.any_unset() { Self::default() } else { mem::take(self) };
        move || {
            rest.tasks.into_iter().for_each(|task| task());
            drop((rest.hidden_events, gate));
        }
    }
}
