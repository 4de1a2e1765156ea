use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use bytemuck::Pod;

use super::creation::{Contents, Creation, reference};
use super::{
    Memory, Place, allocation_size, require_aligned, require_vector_alignment, size_or_zero,
    whole_elements,
};
use crate::fault::Fault;
use crate::object::Context;
use crate::object::handle::Owned;
use crate::object::order::{Recipe, Shape};
use crate::types::{Handle, MemFlags, MemObjectType};
use crate::{Result, cl_properties, cl_property, ffi};

/// An array of plain data on the devices of a context. Safe code never sees it uninitialised. An empty buffer
/// is a null pointer to a kernel.
///
/// Clones refer to the same memory, which lives until the last one is dropped.
///
/// `T` is any [`Pod`]: a number, an array such as `[f32; 4]` for `float4`, or a `#[repr(C)]` struct.
///
/// ```
/// use cl_runtime::{Buffer, Context, Device, Queue};
///
/// let device = Device::best()?;
/// let context = Context::new(&device)?;
/// let queue = Queue::new(&context, &device)?;
///
/// let buffer = Buffer::from_slice(&context, &[1, 2, 3, 4])?;
/// queue.write(buffer.slice(2..), [8, 9]).wait()?;
/// assert_eq!(queue.read_to_vec(&buffer)?, [1, 2, 8, 9]);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
pub struct Buffer<T> {
    pub(in crate::object) memory: Arc<Memory>,
    pub(in crate::object) len: usize,
    element: PhantomData<fn(T) -> T>,
}

impl<T: Pod> Buffer<T> {
    /// A buffer that starts as a copy of `data`.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the size is over
    /// `CL_DEVICE_MAX_MEM_ALLOC_SIZE`, and [`Error::Call`](crate::Error::Call) if the driver has no
    /// room.
    pub fn from_slice(context: &Context, data: &[T]) -> Result<Self> {
        Self::with_flags(context, data, MemFlags::READ_WRITE)
    }

    /// A buffer of `len` zeros. It does not wait for the device, which writes the zeros just before
    /// the first command, or never if that command replaces them all.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the size is over
    /// `CL_DEVICE_MAX_MEM_ALLOC_SIZE`, and [`Error::Call`](crate::Error::Call) if the driver has no
    /// room.
    pub fn zeroed(context: &Context, len: usize) -> Result<Self> {
        Self::zeroed_with_flags(context, len, MemFlags::READ_WRITE)
    }

    /// A copy of `data`, with flags that limit access or ask for pinned host memory.
    ///
    /// # Errors
    /// As for [`from_slice`](Self::from_slice), and [`Error::InvalidInput`](crate::Error::InvalidInput)
    /// for a flag such as `USE_HOST_PTR`.
    pub fn with_flags(context: &Context, data: &[T], flags: MemFlags) -> Result<Self> {
        // `cast_slice` would panic for elements without a size, which `create` refuses.
        let bytes = bytemuck::try_cast_slice(data).unwrap_or_default();
        // SAFETY: the bytes are those of that many elements.
        unsafe { Self::create(context, data.len(), flags, Contents::CopyOf(bytes)) }
    }

    /// As [`zeroed`](Self::zeroed), with the flags of [`with_flags`](Self::with_flags).
    ///
    /// # Errors
    /// As for [`zeroed`](Self::zeroed), and [`Error::InvalidInput`](crate::Error::InvalidInput) for a
    /// flag such as `USE_HOST_PTR`.
    pub fn zeroed_with_flags(context: &Context, len: usize, flags: MemFlags) -> Result<Self> {
        // SAFETY: nothing is copied, and nothing is left uninitialised.
        unsafe { Self::create(context, len, flags, Contents::Zeros) }
    }

    /// A buffer of `len` elements that hold whatever the memory held.
    ///
    /// # Safety
    ///
    /// No element is read or mapped before a command has written it, except by
    /// [`map_write`](crate::Queue::map_write). That goes for copies of it too.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the size is over
    /// `CL_DEVICE_MAX_MEM_ALLOC_SIZE`, and [`Error::Call`](crate::Error::Call) if the driver has no
    /// room.
    pub unsafe fn uninit(context: &Context, len: usize) -> Result<Self> {
        // SAFETY: as the caller promises.
        unsafe { Self::uninit_with_flags(context, len, MemFlags::READ_WRITE) }
    }

    /// As [`uninit`](Self::uninit), with the flags of [`with_flags`](Self::with_flags).
    ///
    /// # Safety
    ///
    /// As for `uninit`.
    ///
    /// # Errors
    /// As for [`uninit`](Self::uninit), and [`Error::InvalidInput`](crate::Error::InvalidInput) for a
    /// flag such as `USE_HOST_PTR`.
    pub unsafe fn uninit_with_flags(
        context: &Context,
        len: usize,
        flags: MemFlags,
    ) -> Result<Self> {
        // SAFETY: as the caller promises.
        unsafe { Self::create(context, len, flags, Contents::Any) }
    }

    /// # Safety
    /// Bytes to copy are those of `len` elements. For `Contents::Any`, the terms are those of `uninit`.
    unsafe fn create(
        context: &Context,
        len: usize,
        flags: MemFlags,
        contents: Contents<'_>,
    ) -> Result<Self> {
        let size = size_or_zero::<T>(context, len)?;
        // SAFETY: as the caller promises.
        let memory = unsafe { new_buffer(context, size, flags, contents) }?;
        Ok(Self::from_parts(memory, len))
    }

    /// A view of the buffer's memory as elements of another type, whose size must divide the buffer's.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the sizes do not divide, or the buffer's
    /// host memory is not aligned for `U`.
    pub fn cast<U: Pod>(&self) -> Result<Buffer<U>> {
        if self.is_empty() {
            return size_or_zero::<U>(self.context(), 0)
                .map(|_| Buffer::from_parts(Arc::clone(&self.memory), 0));
        }
        let len = whole_elements::<U>(self.len * size_of::<T>())?;
        require_vector_alignment::<U>(self.host_ptr_handle().map_or(0, Handle::address))?;
        Ok(Buffer::from_parts(Arc::clone(&self.memory), len))
    }

    /// A buffer that aliases a part of this one, to pass to a kernel.
    ///
    /// A sub-buffer must start at a multiple of `CL_DEVICE_MEM_BASE_ADDR_ALIGN` of each device that uses it.
    /// For transfers, [`slice`](Self::slice) has no such rule. Mapping a buffer blocks commands on
    /// all that overlap it.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the range is out of bounds or
    /// misaligned, and [`Error::Unsupported`](crate::Error::Unsupported) before OpenCL 1.1.
    pub fn sub_buffer(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let context = self.context();
        context.require_version("a sub-buffer", 1, 1)?;
        let range = self.slice(range).checked_range()?;
        if range.is_empty() {
            return Self::zeroed_with_flags(context, 0, self.memory.access_limit);
        }
        let size = allocation_size::<T>(context, Some(range.len()))?;
        // OpenCL has no sub-buffers of sub-buffers.
        let (root, base) = self.memory.root();
        let offset = base + range.start * size_of::<T>();
        let each = context.devices().iter().map(|device| require_aligned(offset, device));
        each.reduce(Result::or).transpose()?;
        // SAFETY: the parent is alive, the region is inside it, and we own the new reference.
        let create = || unsafe {
            let by_region = opencl_sys::CL_BUFFER_CREATE_TYPE_REGION;
            let raw = ffi::clCreateSubBuffer(root.raw(), 0, by_region, &[offset, size])?;
            Ok(Owned::new(raw, ffi::clReleaseMemObject))
        };
        let handle = if context.order().faults().has(Fault::OlderSubBufferCrashes) {
            root.shared_sub_buffer((offset, size), create)?
        } else {
            context.reference(create()?)
        };
        let place = Place { root, offset, size, is_image: false };
        let memory = Arc::new(Memory::with_handle(handle, context, Some(place), 0, root.flags));
        Ok(Self::from_parts(memory, range.len()))
    }
}

/// The part of making a buffer that is the same for every type of element.
unsafe fn new_buffer(
    context: &Context,
    size: usize,
    flags: MemFlags,
    contents: Contents<'_>,
) -> Result<Arc<Memory>> {
    // SAFETY: with these flags the driver only reads `size` bytes, now. We own the new reference.
    let allocate = &|flags, size, host| unsafe {
        ffi::clCreateBuffer(context.raw(), flags, size, host).map(|raw| reference(context, raw))
    };
    let recipe = Recipe { size, flags, shape: Shape::Buffer };
    // SAFETY: as for `Buffer::create`.
    unsafe { Creation { context, recipe, allocate, takes_commands: true }.make(contents) }
}

impl<T> Buffer<T> {
    pub(in crate::object) fn from_parts(memory: Arc<Memory>, len: usize) -> Self {
        Self { memory, len, element: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

impl<T> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        Self::from_parts(Arc::clone(&self.memory), self.len)
    }
}

memory_object!(Buffer);

#[cl_properties(sections("Memory"))]
impl<T> Buffer<T> {}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = format!("Buffer<{}>", std::any::type_name::<T>());
        f.debug_struct(&name).field("len", &self.len).finish()
    }
}
