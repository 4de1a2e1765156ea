mod completion;
mod future;
mod timestamps;
mod user;

use std::ffi::c_void;
use std::fmt;
use std::sync::{Arc, OnceLock};

use self::completion::Listeners;
pub use self::future::EventFuture;
pub use self::timestamps::Timestamps;
pub use self::user::UserEvent;
use super::order::{Ending, TrackedEvent, may_block};
use super::{Context, Queue, Shown};
use crate::error::Result;
use crate::info::QueryInfo;
use crate::query::Support;
use crate::sync::Mutex;
use crate::types::{CommandType, ExecutionStatus, Handle, TerminationReasonArm};
use crate::{RawHandle, cl_properties, cl_property, kind};

/// One command's progress. Clones refer to the same event, and `.await` waits for it on any
/// executor.
///
/// ```
/// use cl_runtime::{Buffer, Context, Device, Queue};
///
/// let device = Device::best()?;
/// let context = Context::new(&device)?;
/// let queue = Queue::with_profiling(&context, &device)?;
///
/// let filled = queue.fill(&Buffer::<u32>::zeroed(&context, 1 << 20)?, 7).event()?;
/// filled.wait()?;
/// println!("the fill took {:?}", filled.timestamps()?.running()?);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Event(Arc<Shared>);

struct Shared {
    event: TrackedEvent,
    listeners: OnceLock<Arc<Mutex<Listeners>>>,
    origin: Origin,
}

pub(super) enum Origin {
    Command(Queue),
    User(Context),
}

impl Origin {
    pub fn context(&self) -> &Context {
        match self {
            Self::Command(queue) => queue.context(),
            Self::User(context) => context,
        }
    }
}

impl Event {
    pub(super) fn new(event: TrackedEvent, origin: Origin) -> Self {
        Self(Arc::new(Shared { event, listeners: OnceLock::new(), origin }))
    }

    /// How far the command has come. Seeing it complete does not make its results visible: wait.
    ///
    /// # Errors
    /// [`Error::Query`](crate::Error::Query) if the driver gives no answer. A failed command is a
    /// status, and no error.
    pub fn status(&self) -> Result<ExecutionStatus> {
        self.tracked().status()
    }

    /// Waits until the command has ended.
    ///
    /// # Errors
    /// [`Error::CommandFailed`](crate::Error::CommandFailed) if the command or one that it waited for
    /// has failed, and [`Error::ContextLost`](crate::Error::ContextLost) after a crash on the device.
    pub fn wait(&self) -> Result<()> {
        match &self.0.origin {
            Origin::Command(queue) => queue.wait_for(self.tracked()),
            Origin::User(context) => context.order().wait(self.tracked(), None),
        }
    }

    /// Waits for all of these events, which may be of different contexts.
    ///
    /// # Errors
    /// The first failure, as for [`wait`](Self::wait). The other events have still been waited for.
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

    /// The context that the event belongs to.
    pub fn context(&self) -> &Context {
        self.0.origin.context()
    }

    /// The command's queue. A user event has none.
    pub fn queue(&self) -> Option<&Queue> {
        match &self.0.origin {
            Origin::Command(queue) => Some(queue),
            Origin::User(_) => None,
        }
    }

    pub(super) fn tracked(&self) -> &TrackedEvent {
        &self.0.event
    }

    /// Waits for the command, unless a gate may hold it or this thread must not block.
    pub(super) fn wait_in_drop(&self) {
        if may_block() && self.context().order().is_sure_to_end(self.tracked()) {
            let _ = self.wait();
        }
    }

    /// For a drop: runs `task` once the command has ended, without waiting for that.
    /// It must own no object of ours, or the context's last drop would not wait for it.
    pub(super) fn after_end(&self, task: impl FnOnce(Ending) + Send + 'static) {
        match (self.queue(), self.tracked().try_clone()) {
            (Some(queue), Ok(event)) => {
                self.context().order().after_ends(vec![(event, Arc::clone(queue.ordered()))], task)
            }
            _ => task(Ending::Unknown),
        }
    }
}

#[cl_properties]
impl Event {
    /// The type of the event's command.
    #[cl_property("CL_EVENT_COMMAND_TYPE")]
    pub fn command_type(&self) -> Result<CommandType>;

    /// The driver's word on how far the command has come. [`status`](Self::status) corrects it
    /// where a driver calls a failed command complete.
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

    /// The driver's count of references to the object, which is only good for finding leaks.
    #[cl_property("CL_EVENT_REFERENCE_COUNT")]
    pub fn reference_count(&self) -> Result<u32>;
}

// SAFETY: it holds a reference to the handle, which came from our loader.
unsafe impl RawHandle<kind::Event> for Event {
    #[inline]
    fn raw_handle(&self) -> *mut c_void {
        if let Origin::User(context) = &self.0.origin {
            context.order().lend_gate(self.tracked());
        }
        self.handle_to_query()
    }

    #[inline]
    fn handle_to_query(&self) -> *mut c_void {
        self.tracked().handle().raw().0
    }

    fn query_support(&self, query: &QueryInfo) -> Option<Support> {
        Some(self.context().support(query))
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        self.tracked().handle().raw() == other.tracked().handle().raw()
    }
}

impl Eq for Event {}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("command", &Shown(self.tracked().handle().command_type()))
            .field("status", &Shown(self.status()))
            .finish()
    }
}
