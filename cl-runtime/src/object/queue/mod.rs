#[cfg(feature = "profiler")]
mod observer;

use std::ffi::c_void;
use std::fmt;
use std::iter;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[cfg(feature = "profiler")]
use self::observer::Observers;
#[cfg(feature = "profiler")]
pub(crate) use self::observer::{Observer, Watch, WeakQueue};
use super::handle::Owned;
use super::order::{OrderedQueue, TrackedEvent};
use super::{Context, Device};
use crate::fault::Fault;
use crate::info::{self, QueryInfo};
use crate::query::Support;
use crate::types::{Handle, QueueProperties};
use crate::{Query, RawHandle, Result, cl_properties, cl_property, kind};

/// Sends commands to one device. Clones refer to the same queue, and threads may share it.
///
/// Each method that makes a [`Command`](crate::command::Command) only describes it. Finish with
/// `enqueue`, `event`, `start` or `wait`.
///
/// Dropping a queue does not wait. Its commands go on, and later commands on the memory that they use
/// follow them. The context's last drop waits for them, because drivers crash if a process exits under
/// a running command.
///
/// ```
/// use cl_runtime::{Buffer, Context, Device, Queue};
///
/// let device = Device::best()?;
/// let context = Context::new(&device)?;
/// let queue = Queue::new(&context, &device)?;
///
/// let (from, into) = (Buffer::<f32>::zeroed(&context, 2)?, Buffer::zeroed(&context, 2)?);
/// queue.fill(&from, 0.5).enqueue()?;
/// queue.copy(&from, &into).enqueue()?;
/// assert_eq!(queue.read_to_vec(&into)?, [0.5, 0.5]);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Queue(Arc<Shared>);

struct Shared {
    ordered: Arc<OrderedQueue>,
    #[cfg(feature = "profiler")]
    observers: Observers,
    /// The queue was adopted and has had no command of ours, so it is not ours to wait for.
    is_only_watched: AtomicBool,
    context: Context,
}

impl Queue {
    /// A queue that runs its commands in order.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the device is not in the context, and
    /// [`Error::Call`](crate::Error::Call) if the driver refuses.
    pub fn new(context: &Context, device: &Device) -> Result<Self> {
        Self::with_properties(context, device, QueueProperties::empty())
    }

    /// A queue that runs its commands in order, and records their timestamps.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn with_profiling(context: &Context, device: &Device) -> Result<Self> {
        Self::with_properties(context, device, QueueProperties::PROFILING_ENABLE)
    }

    /// A queue with any properties, such as [`QueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE`].
    ///
    /// # Errors
    /// As for [`new`](Self::new), and [`Error::Unsupported`](crate::Error::Unsupported) if the device
    /// lacks a property.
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
        let properties = match device.facts().faults.has(Fault::BarrierOrdersNothing) {
            true => properties - QueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE,
            false => properties,
        };
        let handle = context.order().create_queue(device, properties)?;
        Ok(Self::from_parts(handle, context, device, properties, false))
    }

    /// A new queue on the device that this one's was split from. Only PoCL takes that for a member of
    /// the context.
    pub(super) fn on_whole_device(&self) -> Result<Self> {
        let (context, part) = (self.context(), self.device());
        let device = iter::successors(Some(part), |it| it.parent()).last().unwrap_or(part);
        let properties = self.ordered().properties & QueueProperties::PROFILING_ENABLE;
        let handle = context.order().create_queue(device, properties)?;
        Ok(Self::from_parts(handle, context, device, properties, false))
    }

    pub(super) fn from_parts(
        handle: Owned,
        context: &Context,
        device: &Device,
        properties: QueueProperties,
        is_adopted: bool,
    ) -> Self {
        Self(Arc::new(Shared {
            ordered: context.order().open_queue(handle, device, properties, is_adopted),
            #[cfg(feature = "profiler")]
            observers: Observers::default(),
            is_only_watched: is_adopted.into(),
            context: context.clone(),
        }))
    }

    #[inline]
    pub(super) fn note_own_use(&self) {
        if self.0.is_only_watched.load(Ordering::Relaxed) {
            self.0.is_only_watched.store(false, Ordering::Relaxed);
        }
    }

    /// The context that the queue belongs to.
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// The device that runs the queue's commands.
    pub fn device(&self) -> &Device {
        &self.0.ordered.device
    }

    /// Hands the commands enqueued so far to the device, without waiting for them.
    ///
    /// # Errors
    /// [`Error::Call`](crate::Error::Call) if the driver refuses, as after a kernel has crashed.
    pub fn flush(&self) -> Result<()> {
        self.context().order().flush(self.ordered())
    }

    /// Waits until the commands enqueued so far have ended.
    ///
    /// # Errors
    /// [`Error::CommandFailed`](crate::Error::CommandFailed) if the driver reports a failed command,
    /// and [`Error::ContextLost`](crate::Error::ContextLost) after a crash on the device.
    pub fn finish(&self) -> Result<()> {
        let ends = self.context().order().ends(self.ordered())?;
        ends.iter().map(|event| self.wait_for(event)).fold(Ok(()), Result::and)
    }

    /// Waits for one of the queue's commands.
    pub(super) fn wait_for(&self, event: &TrackedEvent) -> Result<()> {
        let wait = || self.context().order().wait(event, Some(self.ordered()));
        #[cfg(feature = "profiler")]
        if let Some(observers) = self.observers() {
            return observers.around_wait(wait);
        }
        wait()
    }

    pub(crate) fn is_profiling(&self) -> bool {
        self.ordered().properties.contains(QueueProperties::PROFILING_ENABLE)
    }

    pub(crate) fn is_in_order(&self) -> bool {
        self.ordered().is_in_order()
    }

    pub(super) fn ordered(&self) -> &Arc<OrderedQueue> {
        &self.0.ordered
    }

    /// The queue's observers, if it has any.
    #[cfg(feature = "profiler")]
    #[inline]
    pub(super) fn observers(&self) -> Option<&Observers> {
        Some(&self.0.observers).filter(|observers| !observers.is_empty())
    }

    fn support(&self, query: &QueryInfo) -> Support {
        if query.id == info::CL_QUEUE_SIZE::INFO.id {
            return Support::Absent;
        }
        self.device().support_for(query)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.context.order().close_queue(&self.ordered, !*self.is_only_watched.get_mut());
    }
}

#[cl_properties]
impl Queue {
    /// Whether the queue has profiling, and whether it runs commands out of order.
    #[cl_property("CL_QUEUE_PROPERTIES")]
    pub fn queue_properties(&self) -> Result<QueueProperties>;

    /// The list of names and values that the queue was created with.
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

    /// The position of the queue's family in [`Device::queue_family_properties_intel`].
    #[cl_property("CL_QUEUE_FAMILY_INTEL")]
    pub fn family_intel(&self) -> Result<u32>;

    /// Which of that family's queues this queue submits to.
    #[cl_property("CL_QUEUE_INDEX_INTEL")]
    pub fn index_intel(&self) -> Result<u32>;

    /// The driver's count of references to the object, which is only good for finding leaks.
    #[cl_property("CL_QUEUE_REFERENCE_COUNT")]
    pub fn reference_count(&self) -> Result<u32>;
}

// SAFETY: the order holds a reference to the handle for it, which came from our loader.
unsafe impl RawHandle<kind::Queue> for Queue {
    #[inline]
    fn raw_handle(&self) -> *mut c_void {
        self.context().order().note_other_binding();
        self.handle_to_query()
    }

    #[inline]
    fn handle_to_query(&self) -> *mut c_void {
        self.ordered().raw.0
    }

    fn query_support(&self, query: &QueryInfo) -> Option<Support> {
        Some(self.support(query))
    }
}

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
