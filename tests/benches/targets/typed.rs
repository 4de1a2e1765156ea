//! What a typed launch costs beside `Queue::launch`.

// The kernels use one float of each buffer.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::ptr::null_mut;

use cl_property_tests::raw::{Raw, check};
use cl_runtime::{Buffer, Context, Device, Queue, RawHandle, cl_kernels};

use crate::table::{Contender, compare, time};

#[cl_kernels("kernels/saxpy.cl")]
mod blas {}

const LAUNCHES: u32 = 1000;

pub fn run() {
    let (raw, device) = (Raw::load(), Device::best().unwrap());
    let context = Context::new(&device).unwrap();
    let queue = Queue::new(&context, &device).unwrap();
    let kernels = blas::Kernels::build(&context).unwrap();
    let kernel = kernels.program().kernel("saxpy").unwrap();
    let [y, x] = &[(); 2].map(|()| Buffer::from_slice(&context, &[1f32]).unwrap());

    // A user event holds the queue, so that the time is the enqueuing thread's alone.
    let held = |launch: &dyn Fn(f32)| unsafe {
        let gate = (raw.create_user_event)(context.raw_handle(), null_mut());
        check((raw.enqueue_marker)(queue.raw_handle(), 1, &gate, null_mut()));
        let elapsed = time(|| (0..LAUNCHES).for_each(|index| launch(index as f32)));
        check((raw.set_user_event_status)(gate, 0));
        queue.finish().unwrap();
        check((raw.release_event)(gate));
        elapsed
    };
    let typed =
        |a| unsafe { kernels.launch(&queue, 1, blas::Saxpy { y, x, a }) }.enqueue().unwrap();
    let untyped = |a| unsafe { queue.launch(&kernel, 1, (y, x, a)) }.enqueue().unwrap();
    compare(
        "Typed launch, three arguments",
        (101, LAUNCHES),
        &[("`Queue::launch`", 1.0)],
        &mut [
            Contender("cl-runtime", Box::new(|| held(&typed))),
            Contender("`Queue::launch`", Box::new(|| held(&untyped))),
        ],
    );
}
