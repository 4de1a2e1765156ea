use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{fmt, slice};

use bytemuck::Pod;

use crate::error::Result;
use crate::object::Queue;
use crate::object::memory::size_or_zero;
use crate::object::pinned_block::PinnedBlock;

/// Host memory that a GPU reads and writes at the speed of its bus. It dereferences to a slice, and
/// goes wherever a `Vec` goes in [`Queue::read`] and [`Queue::write`].
///
/// Pinning takes about a millisecond for each MiB, so keep it for many transfers.
///
/// ```
/// use cl_runtime::{Buffer, Context, Device, Pinned, Queue};
///
/// let device = Device::best()?;
/// let context = Context::new(&device)?;
/// let queue = Queue::new(&context, &device)?;
///
/// let (buffer, host) = (Buffer::<f32>::zeroed(&context, 1024)?, Pinned::zeroed(&queue, 1024)?);
/// let uploading = queue.write(&buffer, host).start()?;
/// // The host is free for other work here. The wait hands the memory back, for the next transfer.
/// let host: Pinned<f32> = uploading.wait()?;
/// # Ok::<(), cl_runtime::Error>(())
/// ```
pub struct Pinned<T> {
    block: PinnedBlock,
    len: usize,
    elements: PhantomData<[T]>,
}

impl<T: Pod> Pinned<T> {
    /// `len` zeros, pinned for the queue's context and device. It waits for none of the queue's commands.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the size is over
    /// `CL_DEVICE_MAX_MEM_ALLOC_SIZE`, and [`Error::Call`](crate::Error::Call) if the driver has no
    /// room.
    pub fn zeroed(queue: &Queue, len: usize) -> Result<Self> {
        let size = size_or_zero::<T>(queue.context(), len)?.max(1);
        let block = PinnedBlock::new(queue.context().order(), queue.device(), size)?;
        ensure!(
            block.start().cast::<T>().is_aligned(),
            "the driver's pinned memory is not aligned for `{}`",
            std::any::type_name::<T>()
        );
        Ok(Self { block, len, elements: PhantomData })
    }

    /// A pinned copy of `data`.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the size is over
    /// `CL_DEVICE_MAX_MEM_ALLOC_SIZE`, and [`Error::Call`](crate::Error::Call) if the driver has no
    /// room.
    pub fn from_slice(queue: &Queue, data: &[T]) -> Result<Self> {
        let mut pinned = Self::zeroed(queue, data.len())?;
        pinned.copy_from_slice(data);
        Ok(pinned)
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the block is ours alone, and holds `len` aligned and initialised elements.
        unsafe { slice::from_raw_parts(self.block.start().cast(), self.len) }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { slice::from_raw_parts_mut(self.block.start().cast(), self.len) }
    }
}

impl<T> AsRef<[T]> for Pinned<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> AsMut<[T]> for Pinned<T> {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

impl<T> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = format!("Pinned<{}>", std::any::type_name::<T>());
        f.debug_struct(&name).field("len", &self.len).finish()
    }
}
