//! One queue of the driver: its held commands, and the end of its free ones.

use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::event::TrackedEvent;
use super::id::{Id, IdSet};
use crate::error::{Error, Result};
use crate::fault::{Fault, Faults};
use crate::ffi::{self, Enqueue, Raw};
use crate::object::Device;
use crate::object::action::Action;
use crate::object::handle::{Owned, OwnedEvent};
use crate::sync::{Mutex, Rank};
use crate::types::QueueProperties;
use crate::{Query, info};

/// Free commands' events are first checked for their end when there are this many.
const FIRST_PRUNING: usize = 64;

/// What a queue's `last_event` is if the command had none, which is also a null pointer's address.
const UNKNOWN: usize = 0;
const IDLE: usize = 1;

/// A command's event, and its queue.
pub(in crate::object) type End = (TrackedEvent, Arc<OrderedQueue>);

/// The events behind which some checkpoints lie, once somebody has needed them.
pub(super) type SharedEnds = Arc<OnceLock<Vec<OwnedEvent>>>;

/// What may be read of a queue without the lock. All wrappers of one handle share it.
#[derive(Debug)]
pub(in crate::object) struct OrderedQueue {
    pub device: Device,
    pub properties: QueueProperties,
    pub(super) id: Id,
    pub faults: Faults,
    /// The queue's record keeps it alive.
    pub raw: Raw,
    /// Changes only with the lock to oneself.
    is_tracked: AtomicBool,
    pub(super) has_had_barrier: AtomicBool,
    /// The address of an event whose end means that the queue is idle, or `IDLE`. Any other value, such
    /// as `UNKNOWN`, says that the queue may be busy.
    last_event: AtomicUsize,
    /// What the queue's open checkpoints share.
    open_ends: Mutex<Option<SharedEnds>>,
    /// Held by a map or an unmap until the driver has it, and by a command that may come to be held.
    pub(super) turn: Mutex<()>,
    /// No caller sees the queue, so it has only short commands.
    pub(super) is_own: bool,
}

/// The state of a queue that the lock `Order` guards.
pub(super) struct QueueRecord {
    pub queue: Arc<OrderedQueue>,
    /// A reference for each wrapper, until its commands have ended.
    pub handles: Vec<Owned>,
    pub held: IdSet,
    /// The node of the last barrier that was held.
    pub barrier: Option<Id>,
    /// The last held node that waits for all earlier ones.
    pub behind_all: Option<Id>,
    pub is_broken: bool,
    /// While it is tracked, its free commands have ended when these have.
    pub free_ends: Vec<OwnedEvent>,
    left_by_last_pruning: usize,
}

pub(super) fn create_queue(
    context: &Owned,
    device: &Device,
    properties: QueueProperties,
) -> Result<Owned> {
    // SAFETY: both objects are alive, the list ends in a zero, and we own the new reference.
    unsafe {
        let raw = if device.facts().can_call(2, 0) {
            let list = [info::CL_QUEUE_PROPERTIES::INFO.id.into(), properties.bits(), 0];
            ffi::clCreateCommandQueueWithProperties(context.raw, device.raw, list.as_ptr())
        } else {
            ffi::clCreateCommandQueue(context.raw, device.raw, properties.bits())
        };
        Ok(Owned::new(raw?, ffi::clReleaseCommandQueue))
    }
}

impl OrderedQueue {
    pub(super) fn new(handle: &Owned, device: &Device, properties: QueueProperties) -> Self {
        Self {
            device: device.clone(),
            properties,
            id: Id::next(),
            faults: device.facts().faults,
            raw: handle.raw,
            is_tracked: AtomicBool::new(false),
            has_had_barrier: AtomicBool::new(false),
            last_event: AtomicUsize::new(IDLE),
            open_ends: Mutex::new(Rank::Leaf, None),
            turn: Mutex::new(Rank::QueueTurn, ()),
            is_own: false,
        }
    }

    pub fn is_in_order(&self) -> bool {
        !self.properties.contains(QueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE)
    }

    pub fn is_tracked(&self) -> bool {
        self.is_tracked.load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub(super) fn takes_one_call_at_a_time(&self) -> bool {
        self.faults.has(Fault::WaitingDeadlocks) || self.faults.has(Fault::SubBuffersRace)
    }

    /// Whether a long command may be running: the host has not waited for the last one.
    pub fn may_be_busy(&self) -> bool {
        !self.is_own && self.last_event.load(Ordering::Relaxed) != IDLE
    }

    /// Notes that the host has waited for one of the queue's commands.
    pub(super) fn note_end(&self, event: &OwnedEvent) {
        let (event, relaxed) = (event.raw().0.addr(), Ordering::Relaxed);
        let mut open_ends = self.open_ends.lock();
        if self.last_event.compare_exchange(event, IDLE, relaxed, relaxed).is_ok()
            && !self.is_tracked()
            && let Some(ends) = open_ends.take()
        {
            let _ = ends.set(Vec::new());
        }
    }

    /// The ends for a new checkpoint, which is open, or `None` if all commands so far have ended.
    pub(super) fn ends_unless_idle(&self) -> Option<SharedEnds> {
        let mut open_ends = self.open_ends.lock();
        (!self.is_idle()).then(|| Arc::clone(open_ends.get_or_insert_default()))
    }

    /// Whether the host has seen all of the queue's commands end.
    pub(super) fn is_idle(&self) -> bool {
        self.last_event.load(Ordering::Relaxed) == IDLE && !self.is_tracked()
    }

    pub(super) fn open_ends(&self) -> Option<SharedEnds> {
        self.open_ends.lock().clone()
    }

    /// For ends that are about to be fixed, and so cannot serve a later checkpoint.
    pub(super) fn stop_sharing(&self, ends: &SharedEnds) {
        self.open_ends.lock().take_if(|open| Arc::ptr_eq(open, ends));
    }

    /// Calls the driver. It gives an event if one is wanted, unless the driver withholds it.
    ///
    /// # Safety
    /// As for [`Action::call`], and the queue's record or another reference keeps it alive.
    #[inline(always)]
    pub(super) unsafe fn enqueue(
        &self,
        action: &Action<'_>,
        wait_list: &[Raw],
        wants_event: bool,
        blocks: bool,
    ) -> Result<Option<OwnedEvent>> {
        // SAFETY: as the caller promises.
        unsafe { self.enqueue_and_keep(action, wait_list, wants_event, blocks, drop) }
    }

    /// As [`enqueue`](Self::enqueue). If the result is a marker's event, `keep` gets the command's own.
    ///
    /// # Safety
    /// As for `enqueue`.
    #[inline(always)]
    pub(super) unsafe fn enqueue_and_keep(
        &self,
        action: &Action<'_>,
        wait_list: &[Raw],
        wants_event: bool,
        blocks: bool,
        keep: impl FnOnce(OwnedEvent),
    ) -> Result<Option<OwnedEvent>> {
        let mut raw = Raw::NULL;
        let event = if wants_event { &raw mut raw } else { ptr::null_mut() };
        let speaks_for_all = wants_event
            && (self.is_in_order() || (matches!(action, Action::Marker) && wait_list.is_empty()));
        // No other call that is under way has this address. If the address is still there after the
        // driver's call, then no other thread has finished a command that may have got behind ours.
        let (this_call, relaxed) = (event.addr(), Ordering::Relaxed);
        if speaks_for_all {
            self.last_event.store(this_call, relaxed);
        }
        // SAFETY: as the caller promises, and the driver gives us a reference to the event.
        unsafe {
            action.call(Enqueue { queue: self.raw, wait_list, event }, &self.device, blocks)?;
            let make_last =
                || self.last_event.compare_exchange(this_call, raw.0.addr(), relaxed, relaxed);
            if !speaks_for_all || make_last().is_err() {
                self.last_event.store(UNKNOWN, relaxed);
            }
            let event = (raw != Raw::NULL).then(|| OwnedEvent::new(raw));
            if action.copies_nothing() && self.faults.has(Fault::EmptyCommandEndsEarly) {
                let marker = event.as_ref().and_then(|event| self.marker_behind(event, wait_list));
                if let Some(event) = event {
                    keep(event);
                }
                return Ok(marker);
            }
            Ok(event)
        }
    }

    /// An event that ends after a command of this queue, and after all that it was to wait for.
    ///
    /// # Safety
    /// The queue and the events are alive.
    #[inline(never)]
    unsafe fn marker_behind(&self, command: &OwnedEvent, wait_list: &[Raw]) -> Option<OwnedEvent> {
        let wait_list = [wait_list, &[command.raw()]].concat();
        // SAFETY: as the caller promises. A marker has no handles.
        unsafe { self.enqueue(&Action::Marker, &wait_list, true, false) }.ok()?
    }

    /// A marker or a barrier of our own, of which no observer is told.
    ///
    /// # Safety
    /// The queue is alive.
    pub(super) unsafe fn enqueue_own(
        &self,
        action: Action<'static>,
        after: &[OwnedEvent],
    ) -> Result<OwnedEvent> {
        let wait_list = Vec::from_iter(after.iter().map(OwnedEvent::raw));
        // SAFETY: as the caller promises. The action has no handles.
        unsafe { self.enqueue(&action, &wait_list, true, false) }?.ok_or_else(no_event)
    }
}

pub(in crate::object) fn no_event() -> Error {
    Error::Other("the driver accepted a command, but gave no event for it".into())
}

impl QueueRecord {
    pub fn new(queue: OrderedQueue) -> Self {
        Self {
            queue: Arc::new(queue),
            handles: Vec::new(),
            held: IdSet::default(),
            barrier: None,
            behind_all: None,
            is_broken: false,
            free_ends: Vec::new(),
            left_by_last_pruning: 0,
        }
    }

    pub fn flush(&self) -> Result<()> {
        if self.queue.is_tracked() && self.queue.faults.has(Fault::RunsInsideCalls) {
            return Ok(());
        }
        // SAFETY: the record keeps the queue alive.
        unsafe { ffi::clFlush(self.queue.raw) }
    }

    /// Events whose end means that the free commands so far have ended.
    pub fn free_ends(&self) -> Result<Vec<OwnedEvent>> {
        if self.queue.is_tracked() {
            return self.free_ends.iter().map(OwnedEvent::try_clone).collect();
        }
        // Not `clFinish`, for Fault::FinishReturnsEarly.
        // SAFETY: the record keeps the queue alive.
        Ok(vec![unsafe { self.queue.enqueue_own(Action::Marker, &[]) }?])
    }

    /// Adds the [`free_ends`](Self::free_ends) to a list, each with its queue.
    pub fn add_free_ends(&self, ends: &mut Vec<End>) -> Result<()> {
        for event in self.free_ends()? {
            ends.push((event.into(), Arc::clone(&self.queue)));
        }
        Ok(())
    }

    /// Nodes whose end means that the held commands so far have ended.
    pub fn held_ends(&self) -> impl Iterator<Item = Id> {
        let first = self.behind_all.filter(|id| self.held.contains(*id));
        self.held.since(first.unwrap_or(Id(0)))
    }

    /// Call it before a command is held: afterwards, a marker would be held too.
    pub fn track(&mut self) -> Result<()> {
        if !self.queue.is_tracked() {
            self.free_ends = self.free_ends()?;
            self.queue.is_tracked.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    pub fn add_free(&mut self, event: OwnedEvent) {
        if self.queue.is_in_order() {
            self.free_ends.clear();
        } else if self.free_ends.len() >= FIRST_PRUNING.max(2 * self.left_by_last_pruning) {
            self.prune();
        }
        self.free_ends.push(event);
    }

    pub fn prune(&mut self) {
        self.free_ends.retain(|event| !event.has_ended());
        self.left_by_last_pruning = self.free_ends.len();
    }

    /// Ends the tracking once no command is held, after a repair if one is needed.
    pub fn settle(&mut self) -> Result<()> {
        if !self.queue.is_tracked() || !self.held.is_empty() {
            return Ok(());
        }
        if self.is_broken {
            self.repair()?;
        }
        (self.is_broken, self.free_ends, self.left_by_last_pruning) = (false, Vec::new(), 0);
        self.queue.is_tracked.store(false, Ordering::Relaxed);
        if self.queue.faults.has(Fault::RunsInsideCalls) { self.flush() } else { Ok(()) }
    }
}
