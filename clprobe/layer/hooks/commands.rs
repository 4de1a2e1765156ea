//! The commands: what each is called, how large it is, and whether it blocks.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::SeqCst;

use super::enqueue::{Command, list};
use crate::catalogue::Subject;
use crate::driver::{self, Handle, SUCCESS, Status, Table};
use crate::objects::objects;
use crate::session;
use crate::variants::Key;

type Opaque = *mut c_void;
type Sizes = *const usize;

/// Writes the hooks of commands whose arguments begin with the queue, and end with the wait list and
/// the event. Other hooks follow after `else`.
macro_rules! commands {
    (|$driver:ident, $next:ident| $(
        $slot:literal => $name:ident($($argument:ident: $type:ty),* $(,)?)
            is $subject:expr, $(shaped $launch:expr,)? of $size:expr $(, blocks if $blocks:ident)?;
    )* else $($others:tt)*) => {
        hooks! { |$driver, $next|
            $($slot => fn $name(
                queue: Handle, $($argument: $type,)* waits: u32, wait_list: Opaque, event: *mut Handle,
            ) -> Status, for queue => {
                let blocks_in = None$(.or(($blocks != 0).then_some(stringify!($name))))?;
                let launch = None$(.or($launch))?;
                Command { launch, blocks_in, ..Command::new($driver, queue, $subject, event) }
                    .trace(|event| $next(queue, $($argument,)* waits, wait_list, event), || $size)
            })*
            $($others)*
        }
    };
}

use Subject::{Kernel, Other};

commands! { |driver, next|
    59 => clEnqueueNDRangeKernel(kernel: Handle, dimensions: u32, offset: Sizes, global: Sizes, local: Sizes)
        is Kernel(kernel), shaped Key::of_launch(dimensions, global, local), of product(global, dimensions as usize);
    60 => clEnqueueTask(kernel: Handle)
        is Kernel(kernel), shaped Key::of_launch(1, &1, &1), of 1;
    61 => clEnqueueNativeKernel(function: Opaque, data: Opaque, size: usize, count: u32, buffers: Opaque, places: Opaque)
        is Other(&["kernel", "native kernel"]), of 1;

    48 => clEnqueueReadBuffer(buffer: Handle, blocking: u32, offset: usize, size: usize, to: Opaque)
        is Other(&["read", "read buffer"]), of size as u64, blocks if blocking;
    49 => clEnqueueWriteBuffer(buffer: Handle, blocking: u32, offset: usize, size: usize, from: Opaque)
        is Other(&["write", "write buffer"]), of size as u64, blocks if blocking;
    50 => clEnqueueCopyBuffer(from: Handle, to: Handle, from_offset: usize, to_offset: usize, size: usize)
        is Other(&["copy", "copy buffer"]), of size as u64;
    102 => clEnqueueFillBuffer(buffer: Handle, pattern: Opaque, pattern_size: usize, offset: usize, size: usize)
        is Other(&["fill", "fill buffer"]), of size as u64;
    104 => clEnqueueMigrateMemObjects(count: u32, objects: *const Handle, flags: u64)
        is Other(&["copy", "migrate"]),
        of sum(objects, count, |object| driver.number(object, driver::MEM_SIZE).unwrap_or(0));

    86 => clEnqueueReadBufferRect(
        buffer: Handle, blocking: u32, origin: Sizes, host_origin: Sizes, region: Sizes,
        row: usize, slice: usize, host_row: usize, host_slice: usize, to: Opaque,
    ) is Other(&["read", "read buffer rect"]), of product(region, 3), blocks if blocking;
    87 => clEnqueueWriteBufferRect(
        buffer: Handle, blocking: u32, origin: Sizes, host_origin: Sizes, region: Sizes,
        row: usize, slice: usize, host_row: usize, host_slice: usize, from: Opaque,
    ) is Other(&["write", "write buffer rect"]), of product(region, 3), blocks if blocking;
    88 => clEnqueueCopyBufferRect(
        from: Handle, to: Handle, from_origin: Sizes, to_origin: Sizes, region: Sizes,
        from_row: usize, from_slice: usize, to_row: usize, to_slice: usize,
    ) is Other(&["copy", "copy buffer rect"]), of product(region, 3);

    51 => clEnqueueReadImage(image: Handle, blocking: u32, origin: Sizes, region: Sizes, row: usize, slice: usize, to: Opaque)
        is Other(&["read", "read image"]), of pixel_bytes(driver, image, region), blocks if blocking;
    52 => clEnqueueWriteImage(image: Handle, blocking: u32, origin: Sizes, region: Sizes, row: usize, slice: usize, from: Opaque)
        is Other(&["write", "write image"]), of pixel_bytes(driver, image, region), blocks if blocking;
    53 => clEnqueueCopyImage(from: Handle, to: Handle, from_origin: Sizes, to_origin: Sizes, region: Sizes)
        is Other(&["copy", "copy image"]), of pixel_bytes(driver, from, region);
    54 => clEnqueueCopyImageToBuffer(image: Handle, buffer: Handle, origin: Sizes, region: Sizes, offset: usize)
        is Other(&["copy", "copy image to buffer"]), of pixel_bytes(driver, image, region);
    55 => clEnqueueCopyBufferToImage(buffer: Handle, image: Handle, offset: usize, origin: Sizes, region: Sizes)
        is Other(&["copy", "copy buffer to image"]), of pixel_bytes(driver, image, region);
    103 => clEnqueueFillImage(image: Handle, colour: Opaque, origin: Sizes, region: Sizes)
        is Other(&["fill", "fill image"]), of pixel_bytes(driver, image, region);
    58 => clEnqueueUnmapMemObject(object: Handle, address: Opaque)
        is Other(&["unmap", "unmap"]), of unmapped(address);

    129 => clEnqueueSVMMemcpy(blocking: u32, to: Opaque, from: Opaque, size: usize)
        is Other(&["copy", "copy svm"]), of size as u64, blocks if blocking;
    130 => clEnqueueSVMMemFill(address: Opaque, pattern: Opaque, pattern_size: usize, size: usize)
        is Other(&["fill", "fill svm"]), of size as u64;
    131 => clEnqueueSVMMap(blocking: u32, flags: u64, address: Opaque, size: usize)
        is Other(&["map", "map svm"]), of mapped(address, size as u64), blocks if blocking;
    132 => clEnqueueSVMUnmap(address: Opaque)
        is Other(&["unmap", "unmap svm"]), of unmapped(address);
    139 => clEnqueueSVMMigrateMem(count: u32, addresses: Opaque, sizes: Sizes, flags: u64)
        is Other(&["copy", "migrate svm"]), of sum(sizes, count, |size| size);

    72 => clEnqueueAcquireGLObjects(count: u32, objects: Opaque) is Other(&["map", "acquire gl objects"]), of 0;
    73 => clEnqueueReleaseGLObjects(count: u32, objects: Opaque) is Other(&["unmap", "release gl objects"]), of 0;
    120 => clEnqueueAcquireEGLObjectsKHR(count: u32, objects: Opaque) is Other(&["map", "acquire egl objects"]), of 0;
    121 => clEnqueueReleaseEGLObjectsKHR(count: u32, objects: Opaque) is Other(&["unmap", "release egl objects"]), of 0;

    105 => clEnqueueMarkerWithWaitList() is Other(&["sync", "marker"]), of 0;
    106 => clEnqueueBarrierWithWaitList() is Other(&["sync", "barrier"]), of 0;

    else

    62 => fn clEnqueueMarker(queue: Handle, event: *mut Handle) -> Status, for queue => {
        // Without an event this call is an error, which ours would cure.
        if event.is_null() {
            return next(queue, event);
        }
        Command::new(driver, queue, Other(&["sync", "marker"]), event).trace(|event| next(queue, event), || 0)
    }

    63 => fn clEnqueueWaitForEvents(queue: Handle, waits: u32, wait_list: Opaque) -> Status, for queue => {
        trace_old_barrier(driver, queue, || next(queue, waits, wait_list))
    }

    64 => fn clEnqueueBarrier(queue: Handle) -> Status, for queue => {
        trace_old_barrier(driver, queue, || next(queue))
    }

    128 => fn clEnqueueSVMFree(
        queue: Handle, count: u32, addresses: Opaque, free: Opaque, data: Opaque,
        waits: u32, wait_list: Opaque, event: *mut Handle,
    ) -> Status, for queue => {
        // It is not relayed, so it counts as a callback for good.
        session::CALLBACKS.fetch_add(usize::from(!free.is_null()), SeqCst);
        Command::new(driver, queue, Other(&["unmap", "free svm"]), event)
            .trace(|event| next(queue, count, addresses, free, data, waits, wait_list, event), || 0)
    }

    56 => fn clEnqueueMapBuffer(
        queue: Handle, buffer: Handle, blocking: u32, flags: u64, offset: usize, size: usize,
        waits: u32, wait_list: Opaque, event: *mut Handle, status: *mut Status,
    ) -> Opaque, for queue => {
        let blocks_in = (blocking != 0).then_some("clEnqueueMapBuffer");
        let command = Command { blocks_in, ..Command::new(driver, queue, Other(&["map", "map buffer"]), event) };
        trace_map(command, status, || size as u64, |event, status| {
            next(queue, buffer, blocking, flags, offset, size, waits, wait_list, event, status)
        })
    }

    57 => fn clEnqueueMapImage(
        queue: Handle, image: Handle, blocking: u32, flags: u64, origin: Sizes, region: Sizes,
        row: Opaque, slice: Opaque, waits: u32, wait_list: Opaque, event: *mut Handle, status: *mut Status,
    ) -> Opaque, for queue => {
        let blocks_in = (blocking != 0).then_some("clEnqueueMapImage");
        let command = Command { blocks_in, ..Command::new(driver, queue, Other(&["map", "map image"]), event) };
        trace_map(command, status, || pixel_bytes(driver, image, region), |event, status| {
            next(queue, image, blocking, flags, origin, region, row, slice, waits, wait_list, event, status)
        })
    }

    37 => fn clReleaseKernel(kernel: Handle) -> Status, for kernel => {
        session::if_started().inspect(|session| session.desk().catalogue.forget_kernel(kernel));
        next(kernel)
    }
}

/// The barriers of OpenCL 1.0 give no event, so a marker behind one ends for it.
unsafe fn trace_old_barrier(
    driver: &'static Table,
    queue: Handle,
    barrier: impl FnOnce() -> Status,
) -> Status {
    let enqueue = |event: *mut Handle| {
        let status = barrier();
        if status == SUCCESS && !event.is_null() {
            // SAFETY: the driver has accepted the queue, and the place for the event is ours.
            unsafe { driver.enqueue_old_marker(queue, event) };
        }
        status
    };
    // SAFETY: the caller passes the program's arguments.
    unsafe {
        Command::new(driver, queue, Other(&["sync", "barrier"]), null_mut()).trace(enqueue, || 0)
    }
}

/// A map returns an address, and its status through a pointer.
unsafe fn trace_map(
    command: Command,
    status_out: *mut Status,
    size: impl FnOnce() -> u64,
    map: impl FnOnce(*mut Handle, *mut Status) -> Opaque,
) -> Opaque {
    let address = std::cell::Cell::new(null_mut());
    let enqueue = |event| {
        let mut status = SUCCESS;
        address.set(map(event, &raw mut status));
        status
    };
    // SAFETY: the caller passes the program's arguments.
    unsafe {
        let status = command.trace(enqueue, || mapped(address.get(), size()));
        if let Some(out) = status_out.as_mut() {
            *out = status;
        }
    }
    address.get()
}

fn mapped(address: Opaque, size: u64) -> u64 {
    objects().mappings.entry(address.addr()).or_default().push(size);
    size
}

fn unmapped(address: Opaque) -> u64 {
    let mappings = &mut objects().mappings;
    let mut sizes = mappings.remove(&address.addr()).unwrap_or_default();
    let size = sizes.pop();
    mappings.extend((!sizes.is_empty()).then_some((address.addr(), sizes)));
    size.unwrap_or(0)
}

#[inline]
unsafe fn product(sizes: Sizes, count: usize) -> u64 {
    // SAFETY: the caller vouches for the length.
    let sizes = unsafe { list(sizes, count) }.unwrap_or(&[0]);
    sizes.iter().fold(1, |product, size| product.saturating_mul(*size as u64))
}

unsafe fn sum<T: Copy>(items: *const T, count: u32, size: impl Fn(T) -> usize) -> u64 {
    // SAFETY: the caller vouches for the length.
    let items = unsafe { list(items, count as usize) }.unwrap_or_default();
    items.iter().fold(0, |sum, item| sum.saturating_add(size(*item) as u64))
}

unsafe fn pixel_bytes(driver: &Table, image: Handle, region: Sizes) -> u64 {
    // SAFETY: the driver has accepted the image and the region.
    unsafe {
        let pixel = driver.number(image, driver::IMAGE_ELEMENT_SIZE).unwrap_or(0);
        product(region, 3).saturating_mul(pixel as u64)
    }
}
