//! How fast 256 MiB are moved and zeroed, beside raw calls.

// The handles are alive, and each call stays inside its buffer and the host's memory.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cl_property_tests::raw::check;
use cl_runtime::{Buffer, Context, Device, Pinned, Queue, RawHandle, kind};
use cl_sys::*;

use crate::table::{Contender, compare, time};

const BYTES: usize = 256 << 20;
const ROUNDS: (usize, u32) = (21, 1);

pub fn run() {
    let device = Device::best().unwrap();
    let context = Context::new(&device).unwrap();
    let queue = Queue::new(&context, &device).unwrap();
    let buffer = Buffer::zeroed(&context, BYTES).unwrap();
    pinned(&queue, &buffer);
    zeroed(&queue);
}

/// A blocking raw call.
fn by_hand(queue: &Queue, buffer: &Buffer<u8>, reads: bool, host: *mut c_void) {
    let (queue, buffer) = (queue.raw_handle(), RawHandle::<kind::Mem>::raw_handle(buffer));
    check(unsafe {
        match reads {
            true => clEnqueueReadBuffer(queue, buffer, 1, 0, BYTES, host, 0, null(), null_mut()),
            false => clEnqueueWriteBuffer(queue, buffer, 1, 0, BYTES, host, 0, null(), null_mut()),
        }
    });
}

fn create(queue: &Queue, flags: u64) -> cl_mem {
    unsafe { clCreateBuffer(queue.context().raw_handle(), flags, BYTES, null_mut(), null_mut()) }
}

fn pinned(queue: &Queue, buffer: &Buffer<u8>) {
    let mut ours = Pinned::<u8>::zeroed(queue, BYTES).unwrap();
    let theirs = unsafe {
        let (pinned, flags) = (create(queue, CL_MEM_ALLOC_HOST_PTR), CL_MAP_READ | CL_MAP_WRITE);
        let (queue, none) = (queue.raw_handle(), null_mut());
        clEnqueueMapBuffer(queue, pinned, 1, flags, 0, BYTES, 0, null(), none, null_mut())
    };
    unsafe { theirs.write_bytes(0, BYTES) };
    for (title, reads) in
        [("256 MiB written from `Pinned`", false), ("256 MiB read into `Pinned`", true)]
    {
        let transfer = || match reads {
            true => queue.read(buffer, &mut ours).wait().map(drop).unwrap(),
            false => queue.write(buffer, &ours).wait().map(drop).unwrap(),
        };
        compare(
            title,
            ROUNDS,
            &[("raw FFI, pinned", 1.02)],
            &mut [
                Contender::repeating("cl-runtime", 1, transfer),
                Contender::repeating("raw FFI, pinned", 1, || {
                    by_hand(queue, buffer, reads, theirs)
                }),
            ],
        );
    }
}

/// Neither side's release is timed.
fn zeroed(queue: &Queue) {
    let ours = || {
        let mut kept = None;
        time(|| {
            let buffer = kept.insert(Buffer::<u8>::zeroed(queue.context(), BYTES).unwrap());
            // Lending the handle waits for the fill, which `zeroed` puts off.
            RawHandle::<kind::Mem>::raw_handle(buffer);
        })
    };
    let by_hand = || unsafe {
        let (mut buffer, zero) = (null_mut(), std::ptr::from_ref(&0u32).cast());
        let elapsed = time(|| {
            buffer = create(queue, CL_MEM_READ_WRITE);
            let queue = queue.raw_handle();
            check(clEnqueueFillBuffer(queue, buffer, zero, 4, 0, BYTES, 0, null(), null_mut()));
            check(clFinish(queue));
        });
        check(clReleaseMemObject(buffer));
        elapsed
    };
    compare(
        "256 MiB `zeroed`",
        ROUNDS,
        &[("raw create and fill", 1.5)],
        &mut [
            Contender("cl-runtime", Box::new(ours)),
            Contender("raw create and fill", Box::new(by_hand)),
        ],
    );
}
