//! Buffers whose storage is the host's own memory.

use std::ffi::c_void;

use bytemuck::Pod;

use super::{Buffer, Memory, allocation_size, creation_flags, require_vector_alignment};
use crate::error::Result;
use crate::ffi::{self, Raw};
use crate::object::Context;
use crate::object::order::{CLOSURES, Started, Task};
use crate::types::MemFlags;

/// The drop of an owner, and the thread for it: it is the user's code, so not for a driver's callback.
struct Disposal(Started, Task);

impl<T: Pod> Buffer<T> {
    /// A buffer that uses the elements of `owner` as its storage, such as a `Vec` or a mapped file.
    /// A CPU or an integrated GPU then needs no copy. Needs OpenCL 1.1.
    ///
    /// The owner is dropped once the driver has freed the buffer, on the thread of
    /// [`on_completion`](crate::Event::on_completion). Its elements are sure to be current only in a
    /// mapping. They must be aligned as OpenCL's vector of their size is, and a kernel must not read
    /// them as a wider one.
    ///
    /// # Errors
    /// As for [`with_flags`](Self::with_flags), and [`Error::InvalidInput`](crate::Error::InvalidInput)
    /// if the elements are misaligned.
    #[doc(alias = "USE_HOST_PTR", alias = "CL_MEM_USE_HOST_PTR")]
    pub fn from_owner(
        context: &Context,
        owner: impl AsMut<[T]> + Send + 'static,
        flags: MemFlags,
    ) -> Result<Self> {
        context.require_version("a buffer over host memory", 1, 1)?;
        let flags = creation_flags(flags - MemFlags::USE_HOST_PTR, std::ptr::null())?;
        let (flags, thread) = (flags | MemFlags::USE_HOST_PTR.bits(), CLOSURES.start()?);
        let owner = InPlace(Box::into_raw(Box::new(owner)));
        // SAFETY: nothing else touches the owner from now until its drop.
        let elements: *mut [T] = unsafe { (*owner.0).as_mut() };
        if elements.is_empty() {
            return Self::zeroed_with_flags(
                context,
                0,
                MemFlags::from_bits_retain(flags) - MemFlags::USE_HOST_PTR,
            );
        }
        let size = allocation_size::<T>(context, Some(elements.len()))?;
        require_vector_alignment::<T>(elements.addr())?;

        // SAFETY: the elements outlive the buffer. If there is no callback, no command has had that,
        // and it is released at once. We own the new reference.
        unsafe {
            let raw = ffi::clCreateBuffer(context.raw(), flags, size, elements.cast())?;
            let disposal = Box::into_raw(Box::new(Disposal(thread, Box::new(move || drop(owner)))));
            if let Err(error) = ffi::clSetMemObjectDestructorCallback(raw, dispose, disposal.cast())
            {
                let _ = ffi::clReleaseMemObject(raw).map(|()| drop(Box::from_raw(disposal)));
                return Err(error);
            }
            Ok(Self::from_parts(Memory::new(raw, context, None), elements.len()))
        }
    }
}

/// A `Box` that may move while its contents are borrowed.
struct InPlace<H>(*mut H);

// SAFETY: it owns the `H`.
unsafe impl<H: Send> Send for InPlace<H> {}

impl<H> Drop for InPlace<H> {
    fn drop(&mut self) {
        // SAFETY: the pointer is from a `Box`.
        drop(unsafe { Box::from_raw(self.0) });
    }
}

unsafe extern "system" fn dispose(_: Raw, disposal: *mut c_void) {
    // SAFETY: the driver calls once, with the pointer that `from_owner` gave it.
    let Disposal(thread, task) = *unsafe { Box::from_raw(disposal.cast()) };
    thread.send(task);
}
