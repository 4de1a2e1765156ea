//! Our own objects and commands on one of the program's devices.

use std::ptr::{null, null_mut};

use clprobe_layer::protocol::Function;

use crate::driver::{self, Handle, Status, Table};
use crate::hooks::arguments::*;
use crate::hooks::capture::{Refusal, ask};

/// An object that we have a reference to, which we give up with this value.
pub struct Owned {
    pub handle: Handle,
    release: Option<Release>,
}

type Release = unsafe extern "system" fn(Handle) -> Status;

// SAFETY: the handle never changes, and OpenCL's objects may be used from any thread.
unsafe impl Sync for Owned {}

impl Owned {
    /// Takes over a reference, which `release` must be the function to give up.
    pub unsafe fn new(driver: &Table, handle: Handle, release: Function) -> Self {
        // SAFETY: every function that releases an object has this type.
        let release =
            unsafe { std::mem::transmute::<driver::Entry, Option<Release>>(driver.entry(release)) };
        Self { handle, release }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the reference is ours.
        self.release.map(|release| unsafe { release(self.handle) });
    }
}

/// A device in a context, with a queue of our own. No command of that queue waits for one of the
/// program's, so it is always safe to wait for the queue.
pub struct Device {
    pub driver: &'static Table,
    pub context: Handle,
    pub id: Handle,
    pub queue: Owned,
}

// SAFETY: the handles never change, and OpenCL's objects may be used from any thread.
unsafe impl Sync for Device {}

impl Device {
    /// The context and the device must be alive. The queue then keeps them so.
    pub unsafe fn new(
        driver: &'static Table,
        context: Handle,
        id: Handle,
    ) -> Result<Self, Refusal> {
        // SAFETY: the caller vouches for the objects.
        unsafe {
            let queue = ask(
                driver,
                clCreateCommandQueue { context, device: id, flags: 0, status: null_mut() },
            )?;
            Ok(Self {
                driver,
                context,
                id,
                queue: Owned::new(driver, queue, Function::clReleaseCommandQueue),
            })
        }
    }

    /// A buffer whose bytes are not set.
    pub fn buffer(&self, size: usize) -> Result<Owned, Refusal> {
        let (context, host, status) = (self.context, null_mut(), null_mut());
        // SAFETY: the context is alive, and the new reference is ours.
        unsafe {
            let buffer =
                ask(self.driver, clCreateBuffer { context, flags: 0, size, host, status })?;
            Ok(Owned::new(self.driver, buffer, Function::clReleaseMemObject))
        }
    }

    /// Reads `count` values from the byte at `offset`. Any bits must be a valid `T`.
    pub unsafe fn read<T: Default + Clone>(
        &self,
        buffer: &Owned,
        offset: usize,
        count: usize,
    ) -> Result<Vec<T>, Refusal> {
        let mut values = vec![T::default(); count];
        let read = clEnqueueReadBuffer {
            queue: self.queue.handle,
            buffer: buffer.handle,
            blocking: 1,
            offset,
            size: size_of_val(&values[..]),
            host: values.as_mut_ptr().cast(),
            waits: 0,
            wait_list: null(),
            event: null_mut(),
        };
        // SAFETY: the objects are ours, and the values have room for the read, which blocks.
        unsafe { ask(self.driver, read) }.map(|_| values)
    }

    /// Sets the buffer's first bytes to zero.
    pub fn clear(&self, buffer: &Owned, size: usize) -> Result<(), Refusal> {
        let mut zeros = vec![0u8; size];
        let write = clEnqueueWriteBuffer {
            queue: self.queue.handle,
            buffer: buffer.handle,
            blocking: 1,
            offset: 0,
            size,
            host: zeros.as_mut_ptr().cast(),
            waits: 0,
            wait_list: null(),
            event: null_mut(),
        };
        // SAFETY: the objects are ours, and the write blocks.
        unsafe { ask(self.driver, write) }?;
        // A write that blocks may return before the device has the bytes.
        self.finish()
    }

    pub fn finish(&self) -> Result<(), Refusal> {
        // SAFETY: the queue is ours.
        unsafe { ask(self.driver, clFinish { queue: self.queue.handle }) }.map(drop)
    }
}
