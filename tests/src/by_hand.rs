//! Timing launches without this project, as the baseline of the profiler and the tracer.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cl_runtime::Device;
use cl_runtime::types::DeviceType;

use crate::raw::{Raw, check};

/// The kernel that is launched.
pub const SOURCE: &str = "kernel void nothing() {}";

/// The launches between two waits.
pub const BATCH: u32 = 1000;

/// A GPU, or else PoCL's basic device. That one runs commands inside the enqueue, so its time has no
/// scheduling in it.
pub fn device() -> Device {
    let gpu = Device::select().of_type(DeviceType::GPU).best();
    let named = |name| Device::select().name(name).best();
    // PoCL 3.1 gives it the first name, and PoCL 5 the second.
    gpu.or_else(|_| named("basic")).or_else(|_| named("cpu-minimal")).unwrap()
}

/// glibc's locks and allocator are cheaper until a process has a second thread.
pub fn start_idle_thread() {
    std::thread::spawn(|| {
        loop {
            std::thread::park();
        }
    });
}

/// Launches a batch without events, and waits.
///
/// # Safety
/// `kernel` is built from [`SOURCE`] in the queue's context.
pub unsafe fn plain_batch(raw: &Raw, queue: *mut c_void, kernel: *mut c_void) {
    // SAFETY: the caller vouches for the handles.
    unsafe {
        for _ in 0..BATCH {
            check((raw.enqueue_kernel)(
                queue,
                kernel,
                1,
                null(),
                &1,
                null(),
                0,
                null(),
                null_mut(),
            ));
        }
        check((raw.finish)(queue));
    }
}

/// Launches a batch with events, waits, and reads each one's four timestamps.
///
/// # Safety
/// `queue` is a profiling queue, and `kernel` is built from [`SOURCE`] in its context.
pub unsafe fn timed_batch(raw: &Raw, queue: *mut c_void, kernel: *mut c_void) {
    let (mut events, mut sum) = ([null_mut(); BATCH as usize], 0u64);
    // SAFETY: the caller vouches for the handles, and each event is released once.
    unsafe {
        for event in &mut events {
            check((raw.enqueue_kernel)(queue, kernel, 1, null(), &1, null(), 0, null(), event));
        }
        check((raw.finish)(queue));
        for event in events {
            sum = sum.wrapping_add(timestamps(raw, event));
            check((raw.release_event)(event));
        }
    }
    std::hint::black_box(sum);
}

/// The sum of QUEUED, SUBMIT, START and END.
///
/// # Safety
/// `event` is a completed command's, on a profiling queue.
#[inline]
pub unsafe fn timestamps(raw: &Raw, event: *mut c_void) -> u64 {
    let read = |id| {
        let mut stamp = 0u64;
        // SAFETY: the caller vouches for the event, and there is room for a timestamp.
        check(unsafe {
            (raw.get_profiling_info)(event, id, 8, (&raw mut stamp).cast(), null_mut())
        });
        stamp
    };
    (0x1280..0x1284).map(read).fold(0, u64::wrapping_add)
}
