use std::fmt;
use std::ops::RangeBounds;

use bytemuck::Pod;

use super::creation::{Contents, Creation};
use super::{Buffer, BufferSlice, Region, View, size_or_zero};
use crate::error::Result;
use crate::object::Context;
use crate::object::order::{Recipe, Shape};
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
    /// [`Error::Unsupported`](crate::Error::Unsupported) on a device without shared virtual memory, and an error if the driver
    /// has no room.
    pub fn zeroed(context: &Context, len: usize) -> Result<Self> {
        if let Some(device) = context.devices().iter().find(|device| !device.facts().has_svm) {
            return Err(device.lacks("shared virtual memory", "CL_DEVICE_SVM_COARSE_GRAIN_BUFFER"));
        }
        context.require_version("shared virtual memory", 2, 0)?;
        let size = size_or_zero::<T>(context, len)?;
        let recipe = Recipe { size, flags: MemFlags::READ_WRITE, shape: Shape::Svm };
        // SAFETY: the devices have shared virtual memory, and nothing is copied.
        let memory = unsafe {
            let allocate = &|_, size, _| context.order().allocate_svm(size);
            Creation { context, recipe, allocate, takes_commands: true }.make(Contents::Zeros)
        }?;
        Ok(Self(Buffer::from_parts(memory, len)))
    }
}

impl<T> Svm<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no elements. A kernel then gets a null pointer.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The memory's address. The host may dereference it only inside a mapping.
    ///
    /// A launch that gets the address as a [`RawArg`](crate::RawArg) cannot wait for the fill of
    /// [`zeroed`](Self::zeroed) or for a dropped guard's unmap, so this call sees to both.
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
