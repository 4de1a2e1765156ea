mod observer;
mod submit;

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use self::observer::Observers;
pub(crate) use self::observer::{Observer, Watch, WeakQueue};
pub use self::submit::Submission;
pub(super) use self::submit::required;
pub(crate) use super::action::CommandInfo;
pub use super::action::CommandKind;
use super::handle::{Owned, OwnedEvent};
use super::{Context, Device, event};
use crate::ffi::{self, Enqueue, Raw};
use crate::info::{self, QueryInfo};
use crate::query::Support;
use crate::sync::lock;
use crate::types::{Handle, QueueProperties};
use crate::{Query, Result, cl_properties, cl_property};

/// Sends commands to one device. Clones refer to the same queue, and threads may share it.
///
/// Each method that makes a [`Command`](crate::command::Command) only describes it. Finish with
/// `enqueue`, `event`, `start` or `wait`.
///
/// Dropping the last clone, and the last of its events, waits for its commands: drivers crash if a
/// process exits under a running one. Behind an unset [`UserEvent`](crate::UserEvent), that wait
/// happens when the event is set.
#[derive(Clone)]
pub struct Queue(Arc<Shared>);

struct Shared {
    channel: Arc<Channel>,
    context: Context,
    properties: QueueProperties,
    observers: Observers,
    /// It was adopted and has had no command of ours, so it is not ours to wait for.
    is_only_watched: AtomicBool,
}

/// The part of a queue that lives until its last command has ended.
pub(super) struct Channel {
    handle: Owned,
    device: Device,
    /// Stands for the queue in a set of queues. Beyond 64, queues share bits.
    pub bit: u64,
}

/// A context's queues.
#[derive(Default)]
pub(super) struct Queues {
    channels: Vec<Weak<Channel>>,
    created: u32,
}

impl Queues {
    pub fn with_bits(&self, bits: u64) -> Vec<Arc<Channel>> {
        let alive = self.channels.iter().filter_map(Weak::upgrade);
        alive.filter(|channel| channel.bit & bits != 0).collect()
    }

    fn add(&mut self, handle: Owned, device: Device) -> Arc<Channel> {
        let channel = Arc::new(Channel { handle, device, bit: 1u64.rotate_left(self.created) });
        self.created = self.created.wrapping_add(1);
        self.channels.retain(|channel| channel.strong_count() > 0);
        self.channels.push(Arc::downgrade(&channel));
        channel
    }
}

impl Queue {
    /// A queue that runs its commands in order.
    pub fn new(context: &Context, device: &Device) -> Result<Self> {
        Self::with_properties(context, device, QueueProperties::empty())
    }

    /// A queue that runs its commands in order, and records their timestamps.
    pub fn with_profiling(context: &Context, device: &Device) -> Result<Self> {
        Self::with_properties(context, device, QueueProperties::PROFILING_ENABLE)
    }

    /// A queue with any properties, such as [`QueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE`].
    pub fn with_properties(
        context: &Context,
        device: &Device,
        properties: QueueProperties,
    ) -> Result<Self> {
        context.require_member(device)?;
        let lacking = properties - device.facts().queue_properties;
        if !lacking.is_empty() {
            return Err(device.lacks("this queue", lacking));
        }
        // SAFETY: both objects are alive, the list ends in a zero, and we own the new reference.
        let handle = unsafe {
            let raw = if device.facts().is_at_least(2, 0) {
                let list = [info::CL_QUEUE_PROPERTIES::INFO.id.into(), properties.bits(), 0];
                ffi::clCreateCommandQueueWithProperties(context.raw(), device.raw, list.as_ptr())
            } else {
                ffi::clCreateCommandQueue(context.raw(), device.raw, properties.bits())
            };
            Owned::new(raw?, ffi::clReleaseCommandQueue)
        };
        let queue = Self::from_parts(handle, context, device, properties);
        queue.note_own_use();
        Ok(queue)
    }

    pub(super) fn from_parts(
        handle: Owned,
        context: &Context,
        device: &Device,
        properties: QueueProperties,
    ) -> Self {
        let channel = lock(&context.0.queues).add(handle, device.clone());
        let (context, observers) = (context.clone(), Observers::default());
        Self(Arc::new(Shared {
            channel,
            context,
            properties,
            observers,
            is_only_watched: true.into(),
        }))
    }

    #[inline]
    fn note_own_use(&self) {
        if self.0.is_only_watched.load(Ordering::Relaxed) {
            self.0.is_only_watched.store(false, Ordering::Relaxed);
        }
    }

    /// The context that it belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// The device that runs its commands.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.0.channel.device
    }

    /// Hands the commands so far to the device, without waiting for them.
    pub fn flush(&self) -> Result<()> {
        self.0.channel.flush(self.context())
    }

    /// Waits until the commands so far have ended.
    pub fn finish(&self) -> Result<()> {
        self.wait_for(&self.0.channel.mark(self.context())?)
    }

    pub(crate) fn is_profiling(&self) -> bool {
        self.0.properties.contains(QueueProperties::PROFILING_ENABLE)
    }

    pub(crate) fn is_in_order(&self) -> bool {
        !self.0.properties.contains(QueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE)
    }

    pub(super) fn channel(&self) -> &Arc<Channel> {
        &self.0.channel
    }

    fn support(&self, query: &QueryInfo) -> Support {
        if query.id == info::CL_QUEUE_SIZE::INFO.id {
            return Support::Absent;
        }
        self.device().facts().promises.support(query.needs)
    }
}

impl Channel {
    pub fn flush(self: &Arc<Self>, context: &Context) -> Result<()> {
        // SAFETY: the queue is alive.
        let flush = |channel: &Self| unsafe { ffi::clFlush(channel.handle.raw) };
        if !self.device.facts().faults.flush_blocks {
            return flush(self);
        }
        let channel = Arc::clone(self);
        context.when_ungated(move || drop(flush(&channel)));
        Ok(())
    }

    /// An event for the end of every command so far, of which no observer is told.
    ///
    /// `clFinish` cannot replace it: rusticl returns from that early after a flush.
    pub fn mark(&self, context: &Context) -> Result<OwnedEvent> {
        let marker = submit::through_gates(
            self,
            context,
            &[],
            true,
            || Ok(()),
            |to| self.enqueue_marker(to),
        );
        submit::required(marker?)
    }

    pub fn enqueue_marker(&self, to: Enqueue<'_>) -> Result<()> {
        // SAFETY: `to` holds this queue, live events and a place for the new one.
        unsafe {
            if self.device.facts().is_at_least(1, 2) {
                return ffi::clEnqueueMarkerWithWaitList(to);
            }
            if !to.wait_list.is_empty() {
                ffi::clEnqueueWaitForEvents(
                    to.queue,
                    to.wait_list.len() as u32,
                    to.wait_list.as_ptr(),
                )?;
            }
            if to.event.is_null() { Ok(()) } else { ffi::clEnqueueMarker(to.queue, to.event) }
        }
    }

    pub fn raw(&self) -> Raw {
        self.handle.raw
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if *self.is_only_watched.get_mut() {
            return;
        }
        let (channel, context) = (Arc::clone(&self.channel), self.context.clone());
        self.context.when_ungated(move || {
            let _ = channel.mark(&context).and_then(|marker| event::wait_until_ended(&marker));
        });
    }
}

#[cl_properties]
impl Queue {
    /// Whether it profiles, and whether it runs commands out of order.
    #[cl_property("CL_QUEUE_PROPERTIES")]
    pub fn queue_properties(&self) -> Result<QueueProperties>;

    /// The list of names and values that it was created with.
    #[cl_property("CL_QUEUE_PROPERTIES_ARRAY")]
    pub fn properties_array(&self) -> Result<Vec<u64>>;

    /// The context's address.
    #[cl_property("CL_QUEUE_CONTEXT")]
    pub fn context_handle(&self) -> Result<Handle>;

    /// The device's address.
    #[cl_property("CL_QUEUE_DEVICE")]
    pub fn device_handle(&self) -> Result<Handle>;

    /// The address of the device's own default queue, or null.
    #[cl_property("CL_QUEUE_DEVICE_DEFAULT")]
    pub fn device_default_handle(&self) -> Result<Handle>;

    /// The size of a queue on the device. A host queue has none.
    #[cl_property("CL_QUEUE_SIZE")]
    pub fn size(&self) -> Result<u32>;

    /// The driver's count of references. It is only good for finding leaks.
    #[cl_property("CL_QUEUE_REFERENCE_COUNT")]
    pub fn reference_count(&self) -> Result<u32>;
}

raw_handle!(Queue for Queue, |queue, query| queue.0.channel.raw(), queue.support(query));

impl PartialEq for Queue {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Queue {}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue")
            .field("device", &self.device().label())
            .field("in_order", &self.is_in_order())
            .field("profiling", &self.is_profiling())
            .finish()
    }
}
