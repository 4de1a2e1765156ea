//! Which gates and nodes hold which nodes. It calls no driver, and visits each edge at most twice.

use std::mem;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::event::{NodeState, TrackedEvent};
use super::id::Id;
use crate::error::Result;
use crate::ffi::Raw;
use crate::object::handle::{Owned, OwnedEvent};

/// A longer list of events is not kept for the next node.
const LONGEST_SPARE_LIST: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Graph {
    /// The nodes, each with the number of gates and nodes that still hold it. A failed node stays
    /// until that number is 0 too.
    nodes: FxHashMap<Id, (Node, usize)>,
    /// For each gate or node, the nodes that it holds.
    dependents: FxHashMap<Id, Vec<Edge>>,
    /// An empty list that a node has grown. Growing one makes glibc tidy all that the driver has
    /// freed, which costs each launch a quarter more.
    spare_list: Vec<OwnedEvent>,
}

/// A run of commands in one queue that are held, and fail, together.
pub(super) struct Node {
    pub state: Arc<NodeState>,
    pub queue: Id,
    /// The last command's event, whose end speaks for all.
    pub last: OwnedEvent,
    pub earlier: Vec<OwnedEvent>,
    /// A next command without a wait list would share its fate.
    pub takes_followers: bool,
    /// The node's failure would cost the queue its order.
    pub breaks_queue: bool,
    pub is_barrier: bool,
    /// A hidden user event that it waits for too, and that is set after its gates.
    pub latch: Option<OwnedEvent>,
    /// The queue of the driver that has it, if that is not `queue`'s.
    pub own_queue: Option<Owned>,
    /// Events that the first command waits for, where the driver needs them kept.
    pub waited_for: Vec<OwnedEvent>,
}

/// The other end of a dependency.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub id: Id,
    pub passes_failure: bool,
}

impl Node {
    pub fn event(&self) -> Result<TrackedEvent> {
        Ok(TrackedEvent::of(&self.state, self.last.try_clone()?))
    }
}

impl Graph {
    pub fn node(&self, id: Id) -> Option<&Node> {
        self.nodes.get(&id).map(|(node, _)| node)
    }

    /// A node that is about to get one more command.
    pub fn node_to_extend(&mut self, id: Id) -> Option<&mut Node> {
        let (node, _) = self.nodes.get_mut(&id)?;
        if node.earlier.capacity() == 0 {
            mem::swap(&mut node.earlier, &mut self.spare_list);
        }
        Some(node)
    }

    /// Releases the earlier events of a node that has been taken out.
    pub fn recycle(&mut self, mut events: Vec<OwnedEvent>) {
        if (self.spare_list.capacity()..=LONGEST_SPARE_LIST).contains(&events.capacity()) {
            events.clear();
            self.spare_list = events;
        }
    }

    pub fn node_of(&self, event: Raw) -> Option<&Node> {
        let has_it =
            |node: &&Node| node.earlier.iter().chain([&node.last]).any(|it| it.raw() == event);
        self.nodes.values().map(|(node, _)| node).find(has_it)
    }

    pub fn add(&mut self, node: Node, holders: &[Edge]) {
        let id = node.state.id;
        for holder in holders {
            self.dependents.entry(holder.id).or_default().push(Edge { id, ..*holder });
        }
        self.nodes.insert(id, (node, holders.len()));
    }

    /// Marks what the gate's failure reaches along the edges that `follows` picks. Gives those nodes.
    pub fn fail_from(&self, gate: Id, follows: impl Fn(&Edge) -> bool) -> Vec<Id> {
        let (mut reached, mut to_visit) = (Vec::new(), vec![gate]);
        while let Some(id) = to_visit.pop() {
            for edge in self.dependents.get(&id).into_iter().flatten().filter(|it| follows(it)) {
                if self.node(edge.id).is_some_and(|node| node.state.fail()) {
                    reached.push(edge.id);
                    to_visit.push(edge.id);
                }
            }
        }
        reached
    }

    /// Takes out the nodes that only this gate was holding, each after those that held it.
    pub fn remove_from(&mut self, gate: Id) -> Vec<Node> {
        let (mut removed, mut to_visit) = (Vec::new(), vec![gate]);
        while let Some(id) = to_visit.pop() {
            for Edge { id, .. } in self.dependents.remove(&id).unwrap_or_default() {
                let Some((_, holders)) = self.nodes.get_mut(&id) else { continue };
                *holders -= 1;
                if *holders == 0 {
                    removed.extend(self.nodes.remove(&id).map(|(node, _)| node));
                    to_visit.push(id);
                }
            }
        }
        removed
    }
}
