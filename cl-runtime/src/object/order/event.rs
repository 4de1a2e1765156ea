//! An event, with what we know of it beyond the driver's word.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::bus_leg::BusLeg;
use super::id::Id;
use crate::error::{Error, Result, Status};
use crate::object::handle::OwnedEvent;
use crate::types::ExecutionStatus;

/// The status of a gate that is failed, and of what it held.
pub(super) const FAILURE: Status = Status::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

/// What a node or a gate shares with its events. Each flag changes once.
#[derive(Debug)]
pub(super) struct NodeState {
    pub id: Id,
    is_held: AtomicBool,
    is_failing: AtomicBool,
    /// For a gate: its handle has been given out.
    pub is_lent: AtomicBool,
}

impl NodeState {
    pub fn new() -> Arc<Self> {
        let [is_held, is_failing, is_lent] = [true, false, false].map(AtomicBool::new);
        Arc::new(Self { id: Id::next(), is_held, is_failing, is_lent })
    }

    /// For a gate: it is unset.
    pub fn is_held(&self) -> bool {
        self.is_held.load(Ordering::Acquire)
    }

    /// A gate has failed it, though the driver may not have got that far.
    pub fn is_failing(&self) -> bool {
        self.is_failing.load(Ordering::Acquire)
    }

    /// Says whether it was held.
    pub fn end_hold(&self) -> bool {
        self.is_held.swap(false, Ordering::AcqRel)
    }

    /// Says whether that is news.
    pub fn fail(&self) -> bool {
        !self.is_failing.swap(true, Ordering::AcqRel)
    }
}

/// One reference to the event of a command or a gate.
#[derive(Debug)]
pub struct TrackedEvent {
    handle: OwnedEvent,
    /// `None` if it was never held.
    pub(super) node: Option<Arc<NodeState>>,
    /// `None` unless the command is that of a staged transfer.
    leg: Option<Arc<BusLeg>>,
}

impl From<OwnedEvent> for TrackedEvent {
    fn from(handle: OwnedEvent) -> Self {
        Self { handle, node: None, leg: None }
    }
}

impl TrackedEvent {
    pub(super) fn of(node: &Arc<NodeState>, handle: OwnedEvent) -> Self {
        Self { handle, node: Some(Arc::clone(node)), leg: None }
    }

    pub(crate) fn handle(&self) -> &OwnedEvent {
        &self.handle
    }

    pub(super) fn into_handle(self) -> OwnedEvent {
        self.handle
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            handle: self.handle.try_clone()?,
            node: self.node.clone(),
            leg: self.leg.clone(),
        })
    }

    pub(in crate::object) fn with_leg(self, leg: BusLeg) -> Self {
        Self { leg: Some(Arc::new(leg)), ..self }
    }

    pub(crate) fn is_staged(&self) -> bool {
        self.leg.is_some()
    }

    /// Whether it is a staged read whose bytes have yet to reach the host.
    pub(super) fn has_leg_ahead(&self) -> bool {
        self.leg.as_ref().is_some_and(|leg| leg.is_ahead())
    }

    /// Follows a wait for the driver's event, and finishes a staged read.
    pub(crate) fn conclude(&self, waited: Result<()>) -> Result<()> {
        match &self.leg {
            Some(leg) => leg.conclude(waited),
            None => waited,
        }
    }

    /// The driver's answer to a profiling query, for the whole command. A staged read has none until it
    /// is concluded.
    #[inline]
    pub(crate) fn whole_stamp(&self, query_id: u32, stamp: u64) -> Option<u64> {
        self.leg.as_ref().map_or(Some(stamp), |leg| leg.widen(&self.handle, query_id, stamp))
    }

    pub(super) fn held_node(&self) -> Option<&NodeState> {
        self.node.as_deref().filter(|node| node.is_held())
    }

    pub(in crate::object) fn is_held(&self) -> bool {
        self.held_node().is_some()
    }

    pub(crate) fn has_been_held(&self) -> bool {
        self.node.is_some()
    }

    pub(crate) fn is_failing(&self) -> bool {
        self.node.as_ref().is_some_and(|node| node.is_failing())
    }

    pub(crate) fn status(&self) -> Result<ExecutionStatus> {
        Ok(match self.handle.status()? {
            // Fault::FailureIsCalledComplete
            ExecutionStatus::Complete if self.is_failing() => ExecutionStatus::Failed(FAILURE),
            status => status,
        })
    }

    /// An error if it has failed or is going to.
    pub(crate) fn ensure_not_failed(&self) -> Result<()> {
        match self.handle.status()? {
            ExecutionStatus::Failed(status) => Err(self.failure(status)),
            _ if self.is_failing() => Err(self.failure(FAILURE)),
            _ => Ok(()),
        }
    }

    pub(super) fn failure(&self, status: Status) -> Error {
        let command = self.handle.command_type();
        let command = command.map_or("a command".into(), |kind| kind.to_string());
        Error::CommandFailed { command, status }
    }
}
