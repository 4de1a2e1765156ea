//! The order that OpenCL promises between commands.
//!
//! The program's mutexes cannot be seen, so all threads share one clock: what any thread has waited for
//! ends before what any thread enqueues later. Wherever something is unknown, more order is assumed.

mod past;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, VecDeque};

pub use self::past::{Id, Past, WINDOW};
use crate::driver::Handle;

#[derive(Default)]
pub struct Order {
    /// The id of the first of `pasts`.
    first: Id,
    /// For each command in the window, the commands that end before it starts.
    pasts: VecDeque<Past>,
    /// The commands that the host knows to have ended.
    host: Past,
    queues: BTreeMap<Handle, Queue>,
    events: BTreeMap<Handle, Id>,
    /// The user events that are unset, and whether a command waits for each.
    gates: BTreeMap<Id, bool>,
    /// Whether there has been a second queue, or one that is out of order.
    pub allows_races: bool,
}

#[derive(Default)]
struct Queue {
    is_out_of_order: bool,
    /// What every later command of the queue waits for.
    barrier: Past,
    /// The queue's commands so far, with their pasts.
    all: Past,
}

/// How a command is ordered beside its wait list, in an out-of-order queue.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    /// Without a wait list, the command waits for the queue's earlier commands.
    Marker,
    /// A marker that the queue's later commands wait for.
    Barrier,
    /// The command's queues are not known, so it is taken as a barrier on every queue.
    Opaque,
}

impl Order {
    pub fn next_id(&self) -> Id {
        self.first + self.pasts.len() as Id
    }

    pub fn is_in_window(&self, id: Id) -> bool {
        id >= self.first
    }

    /// Enters a new queue, or a change of a queue's mode, which waits for the queue's commands.
    pub fn set_queue(&mut self, queue: Handle, is_out_of_order: bool) {
        let queue = self.queues.entry(queue).or_default();
        (queue.is_out_of_order, queue.barrier) = (is_out_of_order, queue.all.clone());
        let has_unfinished = |(id, _): (Id, _)| !self.host.contains(id);
        let is_beside_work = (self.first..).zip(&self.pasts).any(has_unfinished);
        self.allows_races |= is_out_of_order || self.queues.len() > 1 || is_beside_work;
    }

    /// Forgets a queue or an event that the program has released.
    pub fn forget(&mut self, object: Handle) {
        self.queues.remove(&object);
        if let Some(id) =
            self.events.remove(&object).filter(|id| self.gates.get(id) == Some(&false))
        {
            self.gates.remove(&id);
        }
    }

    pub fn enqueue(&mut self, queue: Handle, kind: Kind, waits: &[Handle]) -> Id {
        let (id, mut past) = (self.next_id(), self.host.clone());
        for event in waits {
            let awaited = self.id_of(*event);
            past.join(&self.through(awaited));
            awaited.and_then(|id| self.gates.get_mut(&id)).into_iter().for_each(|it| *it = true);
        }
        match self.queues.get(&queue).filter(|_| kind != Kind::Opaque) {
            Some(queue) if kind != Kind::Plain && waits.is_empty() => past.join(&queue.all),
            Some(queue) => past.join(&queue.barrier),
            None => past = Past::all_below(id),
        }
        self.push(past);
        let through = self.through(Some(id));
        let follow = |queue: &mut Queue| {
            queue.all.join(&through);
            if !queue.is_out_of_order || matches!(kind, Kind::Barrier | Kind::Opaque) {
                queue.barrier.join(&through);
            }
        };
        match kind {
            Kind::Opaque => self.queues.values_mut().for_each(follow),
            _ => follow(self.queues.entry(queue).or_default()),
        }
        id
    }

    pub fn name_event(&mut self, event: Handle, id: Id) {
        self.events.insert(event, id);
    }

    pub fn id_of(&self, event: Handle) -> Option<Id> {
        self.events.get(&event).copied()
    }

    pub fn add_gate(&mut self, event: Handle) {
        let id = self.next_id();
        self.push(Past::default());
        self.name_event(event, id);
        self.gates.insert(id, false);
    }

    /// Orders what the host has waited for before everything that the gate holds.
    pub fn set_gate(&mut self, event: Handle) {
        let Some(gate) = self.id_of(event) else { return };
        if self.gates.remove(&gate) == Some(true) {
            let later = self.pasts.iter_mut().skip(gate.saturating_sub(self.first) as usize);
            let of_queues = self.queues.values_mut().flat_map(|it| [&mut it.barrier, &mut it.all]);
            let held = later.chain(of_queues).filter(|past| past.contains(gate));
            held.for_each(|past| past.join(&self.host));
        }
    }

    /// Takes the gate as unset again, because the driver has refused its status.
    pub fn unset_gate(&mut self, event: Handle) {
        self.gates.extend(self.id_of(event).map(|gate| (gate, true)));
    }

    /// What has ended once this command has. Of an unknown command, that is everything so far.
    pub fn through(&self, id: Option<Id>) -> Past {
        let mut past = self.until(id);
        id.into_iter().for_each(|id| past.insert(id));
        past
    }

    /// What has ended once this command has started.
    pub fn until(&self, id: Option<Id>) -> Past {
        let id = id.unwrap_or(self.next_id());
        self.past_of(id).cloned().unwrap_or_else(|| Past::all_below(id))
    }

    /// What has ended once the queue's commands so far have.
    pub fn through_queue(&self, queue: Handle) -> Past {
        self.queues.get(&queue).map_or_else(|| self.through(None), |queue| queue.all.clone())
    }

    /// Notes that the host has waited for these commands.
    pub fn learn(&mut self, ended: &Past) {
        self.host.join(ended);
    }

    pub fn is_known_to_have_ended(&self, id: Id) -> bool {
        !self.is_in_window(id) || self.host.contains(id)
    }

    pub fn is_before(&self, earlier: Id, later: Id) -> bool {
        let is_in_past = self.past_of(later).map_or(earlier < later, |past| past.contains(earlier));
        is_in_past || !self.is_in_window(earlier)
    }

    /// Whether an unset gate holds the command, which may then still gain a past.
    pub fn is_held(&self, id: Id) -> bool {
        self.past_of(id).is_some_and(|past| self.awaited_gates().any(|gate| past.contains(gate)))
    }

    pub fn holds_any(&self) -> bool {
        self.awaited_gates().next().is_some()
    }

    fn awaited_gates(&self) -> impl Iterator<Item = Id> {
        self.gates.iter().filter(|(_, is_awaited)| **is_awaited).map(|(id, _)| *id)
    }

    fn past_of(&self, id: Id) -> Option<&Past> {
        self.pasts.get(usize::try_from(id.checked_sub(self.first)?).ok()?)
    }

    fn push(&mut self, past: Past) {
        if self.pasts.len() == WINDOW {
            self.pasts.pop_front();
            self.first += 1;
        }
        self.pasts.push_back(past);
    }
}
