//! The commands: what each is called, and how large it is.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::SeqCst;

use clprobe_layer::protocol::records::Released;

use super::argument::{Argument, Sizes, list};
use super::arguments::*;
use super::call::Call;
use super::enqueue::Command;
use super::turns::Turn;
use super::uses;
use crate::catalogue::Subject::{self, Kernel, Other};
use crate::collection::CALLBACKS;
use crate::driver::{self, Handle, SUCCESS, Status, Table};
use crate::objects::objects;
use crate::system;
use crate::variants::Key;

/// The arguments of a function that has a `queue` and gives an event. An argument named `blocking`
/// says whether the call waits, and one named `host` is a transfer's host memory.
pub trait Enqueue: Arguments {
    fn subject(self) -> Subject;

    unsafe fn shape(self) -> Key;

    /// The work-items or bytes of a command that the driver has accepted.
    unsafe fn size(self, driver: &Table, output: Self::Output) -> u64;
}

macro_rules! commands {
    (|$it:ident, $driver:ident, $output:ident| $($name:ident is $subject:expr, $(shaped $shape:expr,)? of $size:expr;)*) => {$(
        #[allow(unused_variables, unused_unsafe)]
        impl Enqueue for $name {
            #[inline(always)]
            fn subject(self) -> Subject {
                let $it = self;
                $subject
            }

            #[inline(always)]
            unsafe fn shape(self) -> Key {
                let $it = self;
                // SAFETY: see the docs of `hooks`.
                unsafe { None$(.or($shape))?.unwrap_or(Key::NONE) }
            }

            #[inline(always)]
            unsafe fn size(self, $driver: &Table, $output: Self::Output) -> u64 {
                let $it = self;
                // SAFETY: see the docs of `hooks`.
                unsafe { $size }
            }
        }
    )*};
}

commands! { |it, driver, output|
    clEnqueueNDRangeKernel is Kernel(it.kernel), shaped Key::of_launch(it.dimensions, it.global, it.local),
        of product(it.global, it.dimensions as usize);
    clEnqueueTask is Kernel(it.kernel), shaped Key::of_launch(1, &1, &1), of 1;
    clEnqueueNativeKernel is Other(&["kernel", "native kernel"]), of 1;

    clEnqueueReadBuffer is Other(&["read", "read buffer"]), of it.size as u64;
    clEnqueueWriteBuffer is Other(&["write", "write buffer"]), of it.size as u64;
    clEnqueueCopyBuffer is Other(&["copy", "copy buffer"]), of it.size as u64;
    clEnqueueFillBuffer is Other(&["fill", "fill buffer"]), of it.size as u64;
    clEnqueueMapBuffer is Other(&["map", "map buffer"]), of objects().mapped(output.number(), it.size as u64);
    clEnqueueUnmapMemObject is Other(&["unmap", "unmap"]), of objects().unmapped(it.address.number());
    clEnqueueMigrateMemObjects is Other(&["copy", "migrate"]),
        of sum(it.objects, it.count, |object| driver.number(object, driver::MEM_SIZE).unwrap_or(0));

    clEnqueueReadBufferRect is Other(&["read", "read buffer rect"]), of product(it.region, 3);
    clEnqueueWriteBufferRect is Other(&["write", "write buffer rect"]), of product(it.region, 3);
    clEnqueueCopyBufferRect is Other(&["copy", "copy buffer rect"]), of product(it.region, 3);

    clEnqueueReadImage is Other(&["read", "read image"]), of pixel_bytes(driver, it.image, it.region);
    clEnqueueWriteImage is Other(&["write", "write image"]), of pixel_bytes(driver, it.image, it.region);
    clEnqueueCopyImage is Other(&["copy", "copy image"]), of pixel_bytes(driver, it.from, it.region);
    clEnqueueCopyImageToBuffer is Other(&["copy", "copy image to buffer"]), of pixel_bytes(driver, it.image, it.region);
    clEnqueueCopyBufferToImage is Other(&["copy", "copy buffer to image"]), of pixel_bytes(driver, it.image, it.region);
    clEnqueueFillImage is Other(&["fill", "fill image"]), of pixel_bytes(driver, it.image, it.region);
    clEnqueueMapImage is Other(&["map", "map image"]), of {
        let bytes = pixel_bytes(driver, it.image, it.region);
        objects().mapped(output.number(), bytes)
    };

    clEnqueueSVMMemcpy is Other(&["copy", "copy svm"]), of it.size as u64;
    clEnqueueSVMMemFill is Other(&["fill", "fill svm"]), of it.size as u64;
    clEnqueueSVMMap is Other(&["map", "map svm"]), of objects().mapped(it.address.number(), it.size as u64);
    clEnqueueSVMUnmap is Other(&["unmap", "unmap svm"]), of objects().unmapped(it.address.number());
    clEnqueueSVMMigrateMem is Other(&["copy", "migrate svm"]), of sum(it.sizes.cast(), it.count, |size| size);
    clEnqueueSVMFree is Other(&["unmap", "free svm"]), of 0;

    clEnqueueMemcpyINTEL is Other(&["copy", "copy usm"]), of it.size as u64;
    clEnqueueMemFillINTEL is Other(&["fill", "fill usm"]), of it.size as u64;
    clEnqueueMemsetINTEL is Other(&["fill", "fill usm"]), of it.size as u64;
    clEnqueueMigrateMemINTEL is Other(&["copy", "migrate usm"]), of it.size as u64;
    clEnqueueMemAdviseINTEL is Other(&["sync", "advise usm"]), of 0;

    clEnqueueAcquireGLObjects is Other(&["map", "acquire gl objects"]), of 0;
    clEnqueueReleaseGLObjects is Other(&["unmap", "release gl objects"]), of 0;
    clEnqueueAcquireEGLObjectsKHR is Other(&["map", "acquire egl objects"]), of 0;
    clEnqueueReleaseEGLObjectsKHR is Other(&["unmap", "release egl objects"]), of 0;

    clEnqueueMarker is Other(&["sync", "marker"]), of 0;
    clEnqueueMarkerWithWaitList is Other(&["sync", "marker"]), of 0;
    clEnqueueBarrierWithWaitList is Other(&["sync", "barrier"]), of 0;
}

/// Waits while another thread puts copies around a launch in this command's queue.
#[cold]
unsafe fn take_turn<A: Enqueue>(it: A, is_compared: bool) -> Turn {
    if is_compared {
        // SAFETY: see the docs of `hooks`.
        unsafe { uses::note(it, queue_of(it)) };
    }
    Turn::wait_for(queue_of(it))
}

#[inline(always)]
pub unsafe fn run<A: Enqueue>(mut it: A, call: &mut Call) -> A::Output {
    let copies_launches =
        call.keeps_inventory() && (call.wanted().is_some() || call.chosen().is_some());
    // SAFETY: see the docs of `hooks`.
    let _turn = copies_launches.then(|| unsafe { take_turn(it, call.chosen().is_some()) });
    let event = it.event_out().map_or(null_mut(), |event| *event);
    let enqueue = move |call: &mut Call, event| {
        let mut it = it;
        it.event_out().into_iter().for_each(|place| *place = event);
        // SAFETY: see the docs of `hooks`.
        let output = unsafe { call.pass(it) };
        // SAFETY: the call has returned.
        (output, unsafe { it.status(output) })
    };
    let (is_blocking, host) = (it.named("blocking").is_some_and(|it| it != 0), it.named("host"));
    // SAFETY: see the docs of `hooks`.
    unsafe {
        let command = Command::new(queue_of(it), it.subject(), event);
        let has_wait_list = it.named("waits").is_some_and(|count| count > 0);
        let command = Command { shape: it.shape(), is_blocking, has_wait_list, host, ..command };
        command.trace(call, enqueue, |driver, output| it.size(driver, output))
    }
}

pub unsafe fn old_marker(it: clEnqueueMarker, call: &mut Call) -> Status {
    // SAFETY: see the docs of `hooks`. Without an event this call is an error, which ours would cure.
    unsafe { if it.event.is_null() { call.pass(it) } else { run(it, call) } }
}

/// The barriers of OpenCL 1.0 give no event, so a marker of ours behind the barrier is timed in its
/// place.
pub unsafe fn old_barrier<A: Arguments<Output = Status>>(it: A, call: &mut Call) -> Status {
    let queue = queue_of(it);
    // SAFETY: see the docs of `hooks`. The place for the event is ours.
    unsafe {
        let enqueue = |call: &mut Call, event: *mut Handle| {
            let status = call.pass(it);
            if status == SUCCESS && !event.is_null() {
                clEnqueueMarker { queue, event }.send_to(driver::of(queue));
                call.stop_clock();
            }
            (status, status)
        };
        Command::new(queue, Other(&["sync", "barrier"]), null_mut()).trace(call, enqueue, |_, _| 0)
    }
}

pub unsafe fn free_svm(it: clEnqueueSVMFree, call: &mut Call) -> Status {
    // A freeing function of the program's is not relayed, so it counts as a callback for good. That
    // function does the freeing, so no release is recorded here.
    CALLBACKS.fetch_add(usize::from(!it.free.is_null()), SeqCst);
    // SAFETY: see the docs of `hooks`.
    unsafe {
        if let Some(thread) = call.thread.filter(|_| it.free.is_null()) {
            let (addresses, at) =
                (list(it.addresses.cast::<usize>(), it.count as usize), system::now());
            thread.writer.write_all(
                addresses.unwrap_or_default().iter().map(|it| Released { object: *it as u64, at }),
            );
        }
        run(it, call)
    }
}

#[inline(always)]
fn queue_of(it: impl Arguments) -> Handle {
    Handle::at(it.named("queue").unwrap_or(0) as usize)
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
