use std::fmt;
use std::ops::RangeBounds;
use std::sync::Arc;

use bytemuck::Pod;

use super::zeroing::{Waste, fill_with_zeros};
use super::{Backing, Buffer, BufferSlice, Memory, Region, View, allocation_size};
use crate::error::{Error, Result, Status};
use crate::fault::Fault;
use crate::ffi::{self, Raw};
use crate::object::Context;
use crate::object::order::Order;
use crate::sync::{Mutex, Rank};
use crate::types::MemFlags;

/// Coarse-grained shared virtual memory: an array that has one address on the host and on the
/// devices, so that its elements can point at each other. Clones refer to the same memory.
///
/// An `Svm` goes where a [`Buffer`] goes in a launch, a map, a read, a write, a copy and a fill. A kernel
/// may follow a pointer only into memory that is among its arguments.
///
/// ```
/// use cl_runtime::{Context, Device, Queue, Svm};
///
/// let device = Device::best()?;
/// let context = Context::new(&device)?;
/// let queue = Queue::new(&context, &device)?;
///
/// let shared = Svm::<u32>::zeroed(&context, 3)?;
/// queue.map_mut(&shared).wait()?[1] = 7;
/// assert_eq!(queue.read_to_vec(&shared)?, [0, 7, 0]);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
pub struct Svm<T>(pub(in crate::object) Buffer<T>);

impl<T: Pod> Svm<T> {
    /// `len` zeros, which the device fills before the first command on them.
    ///
    /// # Errors
    /// [`Error::Unsupported`] on a device without shared virtual memory, and an error if the size is
    /// zero or the driver has no room.
    pub fn zeroed(context: &Context, len: usize) -> Result<Self> {
        if let Some(device) = context.devices().iter().find(|device| !device.facts().has_svm) {
            return Err(device.lacks("shared virtual memory", "CL_DEVICE_SVM_COARSE_GRAIN_BUFFER"));
        }
        context.require_version("shared virtual memory", 2, 0)?;
        let size = allocation_size::<T>(context, Some(len))?;
        let allocation = context.order().with_room(|| Allocation::new(context.order(), size))?;
        let (start, backing) = (allocation.start, Backing::Svm(Some(allocation)));
        let memory =
            Memory::with_backing(start, backing, context, None, size, MemFlags::READ_WRITE);
        let elements = Buffer::from_parts(memory, len);
        fill_with_zeros(&elements.view()?, &context.devices()[0])?;
        if Waste::is_too_much(context) {
            // The host cannot zero such memory, so here it can only wait.
            elements.memory.wait_for_changes();
        }
        Ok(Self(elements))
    }
}

impl<T> Svm<T> {
    /// The number of elements.
    #[allow(clippy::len_without_is_empty, reason = "it is never empty")]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The memory's address. The host may dereference it only inside a mapping.
    ///
    /// A launch that gets the address as a [`RawArg`](crate::RawArg) cannot wait for the fill of
    /// [`zeroed`](Self::zeroed) or for a dropped guard's unmap, so this call waits for those.
    pub fn as_ptr(&self) -> *mut T {
        self.0.memory.share().0.cast()
    }

    /// A range of the elements, for a command to work on.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> BufferSlice<'_, T> {
        self.0.slice(range)
    }

    /// The context that the memory belongs to.
    pub fn context(&self) -> &Context {
        self.0.context()
    }
}

impl<'a, T> From<&'a Svm<T>> for BufferSlice<'a, T> {
    fn from(memory: &'a Svm<T>) -> Self {
        memory.slice(..)
    }
}

impl<'a, T> Region<'a> for &'a Svm<T> {
    type Item = T;

    fn view(self) -> Result<View<'a, T>> {
        self.0.view()
    }
}

impl<T> Clone for Svm<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> fmt::Debug for Svm<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = format!("Svm<{}>", std::any::type_name::<T>());
        f.debug_struct(&name).field("len", &self.len()).finish()
    }
}

/// The driver counts no references to shared virtual memory, so this may be dropped only once no command uses it.
pub(super) struct Allocation {
    start: Raw,
    order: Arc<Order>,
}

impl Allocation {
    #[inline]
    fn new(order: &Arc<Order>, size: usize) -> Result<Self> {
        let allocate = ffi::function!(clSVMAlloc)?;
        let _alone = allocating_alone(order);
        // SAFETY: the context is alive, and its devices have the function. Zero aligns for any vector.
        let start = unsafe { allocate(order.context(), MemFlags::READ_WRITE.bits(), size, 0) };
        if start == Raw::NULL {
            let status = Status::MEM_OBJECT_ALLOCATION_FAILURE;
            return Err(Error::Call { function: "clSVMAlloc", status });
        }
        Ok(Self { start, order: Arc::clone(order) })
    }
}

impl Drop for Allocation {
    #[inline]
    fn drop(&mut self) {
        let Ok(free) = ffi::function!(clSVMFree) else { return };
        let (start, order) = (self.start, Arc::clone(&self.order));
        self.order.release(move || {
            let _alone = allocating_alone(&order);
            // SAFETY: this is the address that the context gave, and no command has it.
            unsafe { free(order.context(), start) }
        });
    }
}

#[inline]
fn allocating_alone(order: &Order) -> Option<impl Sized + use<>> {
    static TURN: Mutex<()> = Mutex::new(Rank::Leaf, ());
    order.faults().has(Fault::SvmAllocationRaces).then(|| TURN.lock())
}

impl fmt::Debug for Allocation {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.start.fmt(f)
    }
}
