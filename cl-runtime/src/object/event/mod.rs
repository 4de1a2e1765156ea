mod completion;
mod future;
mod timestamps;
mod user;

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, thread};

pub use self::future::EventFuture;
pub use self::timestamps::Timestamps;
pub use self::user::UserEvent;
use super::handle::OwnedEvent;
use super::{Context, Queue, Shown};
use crate::error::{Error, Result, Status};
use crate::types::{CommandType, ExecutionStatus, Handle, TerminationReasonArm};
use crate::{Query, cl_properties, cl_property, ffi, info};

/// One command's progress. Clones refer to the same event, and `.await` waits for it on any
/// executor.
#[derive(Clone)]
pub struct Event(Arc<Shared>);

struct Shared {
    handle: OwnedEvent,
    origin: Origin,
}

pub(super) enum Origin {
    Command(Queue),
    User(Context),
}

impl Event {
    pub(super) fn new(handle: OwnedEvent, origin: Origin) -> Self {
        Self(Arc::new(Shared { handle, origin }))
    }

    /// How far the command has come. Seeing it complete does not make its results visible: wait.
    pub fn status(&self) -> Result<ExecutionStatus> {
        self.command_execution_status()
    }

    /// Waits until the command has ended. It is an error if it failed.
    pub fn wait(&self) -> Result<()> {
        self.queue()
            .map_or_else(|| wait_until_ended(self.handle()), |queue| queue.wait_for(self.handle()))
    }

    /// Waits for all of these, which may be of different contexts. Returns the first failure.
    pub fn wait_all<'a>(events: impl IntoIterator<Item = &'a Event>) -> Result<()> {
        let events: Vec<&Event> = events.into_iter().collect();
        // Every device should be working while we wait for the first.
        let mut flushed: Vec<&Queue> = Vec::new();
        let mut outcome = Ok(());
        for queue in events.iter().filter_map(|event| event.queue()) {
            if !flushed.contains(&queue) {
                outcome = outcome.and(queue.flush());
                flushed.push(queue);
            }
        }
        events.iter().map(|event| event.wait()).fold(outcome, Result::and)
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context {
        match &self.0.origin {
            Origin::Command(queue) => queue.context(),
            Origin::User(context) => context,
        }
    }

    /// The command's queue. A user event has none.
    pub fn queue(&self) -> Option<&Queue> {
        match &self.0.origin {
            Origin::Command(queue) => Some(queue),
            Origin::User(_) => None,
        }
    }

    pub(crate) fn handle(&self) -> &OwnedEvent {
        &self.0.handle
    }
}

/// Returns only when the command no longer uses the host's memory, even if the wait itself fails.
pub(crate) fn wait_until_ended(event: &OwnedEvent) -> Result<()> {
    loop {
        // SAFETY: the event is alive.
        let waited = unsafe { ffi::clWaitForEvents(1, &event.raw()) };
        match (info::CL_EVENT_COMMAND_EXECUTION_STATUS::read(event), waited) {
            (Ok(ExecutionStatus::Failed(status)), _) => return Err(failed(event, status)),
            (Ok(ExecutionStatus::Complete), waited) | (Err(_), waited) => return waited,
            (Ok(_), Err(error)) if is_final(&error) => return Err(error),
            (Ok(_), _) => thread::sleep(Duration::from_micros(200)),
        }
    }
}

/// A driver that has lost its device leaves the command unfinished for ever. Only a lack of host
/// memory is a failure of the wait alone.
fn is_final(error: &Error) -> bool {
    error.status() != Some(Status::OUT_OF_HOST_MEMORY)
}

pub(super) fn ensure_not_failed(event: &OwnedEvent) -> Result<()> {
    match info::CL_EVENT_COMMAND_EXECUTION_STATUS::read(event)? {
        ExecutionStatus::Failed(status) => Err(failed(event, status)),
        _ => Ok(()),
    }
}

fn failed(event: &OwnedEvent, status: Status) -> Error {
    let command = info::CL_EVENT_COMMAND_TYPE::read(event);
    Error::CommandFailed {
        command: command.map_or("a command".into(), |kind| kind.to_string()),
        status,
    }
}

#[cl_properties]
impl Event {
    /// The command that it stands for.
    #[cl_property("CL_EVENT_COMMAND_TYPE")]
    pub fn command_type(&self) -> Result<CommandType>;

    /// How far the command has come. [`status`](Self::status) is the short name.
    #[cl_property("CL_EVENT_COMMAND_EXECUTION_STATUS")]
    pub fn command_execution_status(&self) -> Result<ExecutionStatus>;

    /// Why the command ended.
    #[cl_property("CL_EVENT_COMMAND_TERMINATION_REASON_ARM")]
    pub fn command_termination_reason_arm(&self) -> Result<TerminationReasonArm>;

    /// The queue's address, or null for a user event.
    #[cl_property("CL_EVENT_COMMAND_QUEUE")]
    pub fn command_queue_handle(&self) -> Result<Handle>;

    /// The context's address.
    #[cl_property("CL_EVENT_CONTEXT")]
    pub fn context_handle(&self) -> Result<Handle>;

    /// The driver's count of references. It is only good for finding leaks.
    #[cl_property("CL_EVENT_REFERENCE_COUNT")]
    pub fn reference_count(&self) -> Result<u32>;
}

raw_handle!(Event for Event, |event, query| event.handle().raw(), event.context().support(query));

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        self.handle().raw() == other.handle().raw()
    }
}

impl Eq for Event {}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("command", &Shown(self.command_type()))
            .field("status", &Shown(self.status()))
            .finish()
    }
}
