//! Whether a command may run, memory be mapped or an object be released now. Each context has one
//! [`Order`], and nothing else answers these questions.
//!
//! # Words
//!
//! - A *gate* is one of our user events.
//! - A command is *held* if it waits for an unset gate or a held command, or if its queue puts it
//!   behind a held command. Any other is *free*: it ends without the host's help.
//! - A *node* is a run of held commands in one queue that are held, and fail, together.
//! - A queue is *tracked* while it has a held command, and *broken* from a failure that costs it
//!   its order until its repair.
//!
//! # Invariants
//!
//! 1. Every command reaches the driver through [`Order::submit`]. Its check and its enqueue are one
//!    step under the lock `Order`, and a gate is set only with that lock to itself. The exceptions are
//!    the calls that may block: a transfer leaves a claim on its memory in the lock's place, and a free
//!    map or unmap leaves the memory mapped.
//! 2. Only held commands are remembered. An idle gate changes nothing.
//! 3. A free command never becomes held, and no gate can fail it.
//! 4. A tracked queue has events whose end means that all of its free commands have ended. In any
//!    other queue, a marker says that.
//! 5. A map waits for each earlier command on its memory. From then until its unmap, commands on
//!    any object that overlaps the mapped one are refused, and those after that wait for the unmap.
//! 6. No wait list has an event that a gate has failed. A broken queue takes no command, and is
//!    repaired as soon as it has no held one.
//! 7. A release waits for the nodes that were held at the drop, and for no others.
//! 8. Only the drop that ends a context waits for the device, and not on the watcher thread or in a
//!    polled future. A mapping of memory that another binding has is the exception: its drop waits for
//!    the unmap.
//! 9. Blank memory gets a free command that writes all of it before any other, and the others wait
//!    for that one. In reused memory, that command waits for those of the earlier owner.
//! 10. A wait returns when its command has ended or the context is lost. Host memory that we own is
//!     leaked in the second case.
//!
//! # Locks
//!
//! `sync::Rank` has the order of all locks. Under `Order` the device is waited for only on behalf of
//! `Fault::WaitingDeadlocks`, `Fault::FailureSpreads` and `Fault::FailureLingers`, or if the driver
//! withholds an event or refuses a marker that order depends on. For `Fault::SubBufferRacesSubmission` the
//! driver is waited for until it has submitted some commands, and not until they have ended.

// Each module imports only from those above it.
mod id;

mod aging;
mod bus_leg;

mod event;
mod parts;
mod recipe;
mod unfinished;

mod blocking;
mod exit;
mod graph;
mod queue;

mod checkpoint;

mod blank;

mod usage;
mod worker;

// The modules from here on add the methods of `Order`, as `checkpoint` does too.
mod submit;

mod failure;

mod clean_up;
mod gate;
mod hold;
mod own_queues;
mod queues;
mod release;
mod spares;

mod overlaps;
mod room;
mod sub_buffers;
mod submissions;
mod svm;
mod unawaited;
mod wait;
mod watcher;
mod zeroing;

use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use self::aging::{AGING, Aging};
pub(super) use self::blocking::{may_block, without_blocking};
pub(super) use self::bus_leg::BusLeg;
pub(super) use self::checkpoint::Checkpoint;
pub(super) use self::clean_up::Ending;
use self::event::NodeState;
pub(crate) use self::event::TrackedEvent;
use self::graph::Graph;
use self::id::Id;
pub(super) use self::overlaps::Overlaps;
use self::own_queues::OwnQueues;
use self::queue::QueueRecord;
pub(super) use self::queue::{End, OrderedQueue, no_event};
pub(super) use self::recipe::{Recipe, Shape};
pub(super) use self::release::Reference;
use self::release::Releases;
use self::spares::Spares;
pub(super) use self::spares::{IfBusy, release_all_spares};
pub(super) use self::sub_buffers::DroppedSubBuffers;
pub(super) use self::submit::{IfHeld, Request, Wants};
use self::unawaited::Unawaited;
use self::unfinished::Unfinished;
pub(super) use self::usage::Usage;
pub(super) use self::worker::{CLOSURES, Started, Task, survive};
#[cfg(feature = "cache")]
pub(super) use self::{exit::ticket_for_save, unfinished::Ticket};
use super::Device;
use super::handle::Owned;
use crate::error::Error;
use crate::fault::{Fault, Faults};
use crate::ffi::Raw;
use crate::sync::{Mutex, Rank, RwLock};

/// The order of one context's commands. It outlives the context while clean-ups are under way.
pub(crate) struct Order {
    state: RwLock<State>,
    releases: Mutex<Releases>,
    clean_ups: Arc<Unfinished>,
    /// The clean-ups that need no gate to be set.
    sure_clean_ups: Arc<Unfinished>,
    unawaited: Unawaited,
    spares: Mutex<Spares>,
    own_queues: Mutex<OwnQueues>,
    /// For `Fault::CallbackDeadlocks`.
    called_back: Aging,
    faults: Faults,
    /// The error that showed the context to be lost.
    lost: OnceLock<Error>,
    /// Unset gates whose handle is out, and which may hold commands that we cannot see.
    lent_gates: AtomicUsize,
    /// A queue's handle is out, or a queue or an event has been adopted.
    has_other_binding: AtomicBool,
    /// A thread is waiting in the driver, to learn whether the context is lost.
    is_checked_for_loss: AtomicBool,
    /// The threads whose wait may be the only one that is told of a crash.
    doubts: AtomicUsize,
    context: Owned,
    devices: Vec<Device>,
}

#[derive(Default)]
struct State {
    gates: FxHashMap<Raw, Arc<NodeState>>,
    graph: Graph,
    queues: FxHashMap<Id, QueueRecord>,
}

impl Order {
    pub(super) fn new(context: Owned, devices: Vec<Device>) -> Arc<Self> {
        exit::watch_main_thread();
        let faults = devices.iter().map(|device| device.facts().faults);
        Arc::new(Self {
            state: RwLock::new(Rank::Order, State::default()),
            releases: Mutex::new(Rank::Leaf, Releases::default()),
            clean_ups: Arc::default(),
            sure_clean_ups: Arc::default(),
            unawaited: Unawaited::default(),
            spares: Mutex::new(Rank::Usage, Spares::default()),
            own_queues: Mutex::new(Rank::Leaf, OwnQueues::default()),
            called_back: Aging::new(),
            faults: faults.fold(Faults::default(), Faults::union),
            lost: OnceLock::new(),
            lent_gates: AtomicUsize::new(0),
            has_other_binding: AtomicBool::new(false),
            is_checked_for_loss: AtomicBool::new(false),
            doubts: AtomicUsize::new(0),
            context,
            devices,
        })
    }

    pub(super) fn context(&self) -> Raw {
        self.context.raw
    }

    pub(super) fn devices(&self) -> &[Device] {
        &self.devices
    }

    /// The faults that any of the context's devices has.
    pub(super) fn faults(&self) -> Faults {
        self.faults
    }
}

impl Drop for Order {
    fn drop(&mut self) {
        let has_sub_device = self.devices.iter().any(|device| device.parent().is_some());
        if has_sub_device && self.faults.has(Fault::SubDeviceIsNotKept) {
            AGING.add(Box::new(self.devices.clone()));
        }
    }
}

impl State {
    /// Whether the id is still that of a queue or a node.
    fn knows(&self, id: Id) -> bool {
        self.queues.contains_key(&id) || self.graph.node(id).is_some()
    }
}
