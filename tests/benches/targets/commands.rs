//! What a checked launch and a large transfer cost beside raw calls, opencl3 and ocl.

// The handles are alive, and the kernel uses one float of each buffer.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::ffi::c_void;
use std::pin::pin;
use std::ptr::{null, null_mut};
use std::task::{self, Waker};
use std::time::Duration;

use cl_property_tests::raw::{Raw, check};
use cl_runtime::types::DeviceType;
use cl_runtime::{Buffer, Context, Device, Program, Queue, RawHandle, UserEvent, kind};
use opencl3::kernel::ExecuteKernel;

use crate::table::{Contender, compare, time};

const SOURCE: &str =
    "kernel void axpy(global float* y, global const float* x, float a) { *y += a * *x; }";
const WITH_TYPEDEFS: &str = "typedef float real; typedef struct { real a; } factor;
    kernel void axpy(global real* y, global const real* x, factor by) { *y += by.a * *x; }";
const LAUNCHES: u32 = 1000;
const TRANSFER_BYTES: usize = 64 << 20;

pub fn run() {
    let device = Device::best().unwrap();
    let context = Context::new(&device).unwrap();
    let queue = Queue::new(&context, &device).unwrap();
    launches(&queue);
    transfers(&queue);
    growth(&queue);
    mapped_sub_buffers(&queue);
}

fn handle<K>(object: &impl RawHandle<K>) -> *mut c_void {
    object.raw_handle()
}

/// Every contender uses the same queue, kernel and buffers. A user event holds the queue, so that
/// the time is the enqueuing thread's alone.
fn launches(queue: &Queue) {
    let (raw, context) = (Raw::load(), queue.context());
    let kernel = Program::build(context, SOURCE, "").unwrap().kernel("axpy").unwrap();
    let [y, x] = [(); 2].map(|()| Buffer::from_slice(context, &[1f32]).unwrap());
    let (raw_queue, raw_kernel) = (handle(queue), handle(&kernel));
    let (raw_y, raw_x) = (handle::<kind::Mem>(&y), handle::<kind::Mem>(&x));

    let ours = || unsafe { queue.launch(&kernel, 1, (&y, &x, 2f32)) };
    let by_hand = |raw_kernel| unsafe {
        check((raw.set_kernel_arg)(raw_kernel, 0, 8, (&raw const raw_y).cast()));
        check((raw.set_kernel_arg)(raw_kernel, 1, 8, (&raw const raw_x).cast()));
        check((raw.set_kernel_arg)(raw_kernel, 2, 4, std::ptr::from_ref(&2f32).cast()));
        check((raw.enqueue_kernel)(
            raw_queue,
            raw_kernel,
            1,
            null(),
            &1,
            null(),
            0,
            null(),
            null_mut(),
        ));
    };
    let held = |launch: &dyn Fn()| unsafe {
        let gate = (raw.create_user_event)(handle(context), null_mut());
        check((raw.enqueue_marker)(raw_queue, 1, &gate, null_mut()));
        let elapsed = time(|| (0..LAUNCHES).for_each(|_| launch()));
        check((raw.set_user_event_status)(gate, 0));
        queue.finish().unwrap();
        check((raw.release_event)(gate));
        elapsed
    };

    // The peers' wrappers are never dropped, because they would release our references.
    let opencl3_queue =
        Box::leak(Box::new(opencl3::command_queue::CommandQueue::new(raw_queue, 3)));
    let opencl3_kernel = &*Box::leak(Box::new(opencl3::kernel::Kernel::new(raw_kernel)));
    let with_opencl3 = || unsafe {
        let mut launch = ExecuteKernel::new(opencl3_kernel);
        launch.set_arg(&raw_y).set_arg(&raw_x).set_arg(&2f32).set_global_work_size(1);
        launch.enqueue_nd_range(opencl3_queue).unwrap();
    };
    let (ocl_kernel, [ocl_y, ocl_x]) = ocl_launch(queue);
    let ocl_queue = ocl_kernel.default_queue().unwrap();
    let with_ocl = || unsafe {
        ocl_kernel.set_arg(0, &ocl_y).unwrap();
        ocl_kernel.set_arg(1, &ocl_x).unwrap();
        ocl_kernel.set_arg(2, 2f32).unwrap();
        ocl_kernel.enq().unwrap();
    };
    let held_in_ocl = || {
        let gate = ocl::Event::user(&ocl_queue.context()).unwrap();
        let _marker = ocl_queue.enqueue_marker(Some(&gate)).unwrap();
        let elapsed = time(|| (0..LAUNCHES).for_each(|_| with_ocl()));
        gate.set_complete().unwrap();
        ocl_queue.finish().unwrap();
        elapsed
    };

    compare(
        "Checked launch, three arguments",
        (101, LAUNCHES),
        &[("raw FFI", 1.1)],
        &mut [
            Contender("cl-runtime", Box::new(|| held(&|| ours().enqueue().unwrap()))),
            Contender("raw FFI", Box::new(|| held(&|| by_hand(raw_kernel)))),
            Contender("opencl3", Box::new(|| held(&with_opencl3))),
            Contender("ocl", Box::new(held_in_ocl)),
        ],
    );

    let renamed = Program::build(context, WITH_TYPEDEFS, "").unwrap().kernel("axpy").unwrap();
    let raw_renamed = handle(&renamed);
    let with_typedefs = || unsafe { queue.launch(&renamed, 1, (&y, &x, 2f32)) }.enqueue().unwrap();
    compare(
        "The same with typedefs and a struct",
        (101, LAUNCHES),
        &[("raw FFI", 1.1)],
        &mut [
            Contender("cl-runtime", Box::new(|| held(&with_typedefs))),
            Contender("raw FFI", Box::new(|| held(&|| by_hand(raw_renamed)))),
        ],
    );

    let behind_our_gate = || -> Duration {
        let gate = UserEvent::new(context).unwrap();
        queue.marker().after(&gate).enqueue().unwrap();
        let elapsed = time(|| (0..LAUNCHES).for_each(|_| ours().enqueue().unwrap()));
        gate.complete().and_then(|()| queue.finish()).unwrap();
        elapsed
    };
    compare(
        "The same behind our `UserEvent`",
        (101, LAUNCHES),
        &[("raw FFI", 1.3)],
        &mut [
            Contender("cl-runtime", Box::new(behind_our_gate)),
            Contender("raw FFI", Box::new(|| held(&|| by_hand(raw_kernel)))),
        ],
    );
}

/// ocl keeps its checks in its own wrappers, so it gets objects of its own.
fn ocl_launch(queue: &Queue) -> (ocl::Kernel, [ocl::Buffer<f32>; 2]) {
    let setup = ocl_setup(queue, 1);
    let buffers = [(); 2].map(|()| setup.create_buffer().unwrap());
    let kernel = setup.kernel_builder("axpy").arg(&buffers[0]).arg(&buffers[1]).arg(2f32).build();
    (kernel.unwrap(), buffers)
}

fn ocl_setup(queue: &Queue, len: usize) -> ocl::ProQue {
    let device = queue.device();
    let (platform, device) = unsafe {
        (
            ocl::core::PlatformId::from_raw(handle(&device.platform())),
            ocl::core::DeviceId::from_raw(handle(device)),
        )
    };
    let mut builder = ocl::ProQue::builder();
    builder.platform(platform.into()).device(ocl::Device::from(device)).src(SOURCE).dims(len);
    builder.build().unwrap()
}

fn transfers(queue: &Queue) {
    let raw = Raw::load();
    let host = std::cell::RefCell::new(vec![1u8; TRANSFER_BYTES]);
    let buffer = Buffer::from_slice(queue.context(), &host.borrow()).unwrap();
    let (raw_queue, raw_buffer) = (handle(queue), handle::<kind::Mem>(&buffer));
    let opencl3_queue =
        Box::leak(Box::new(opencl3::command_queue::CommandQueue::new(raw_queue, 3)));
    let opencl3_buffer = Box::leak(Box::new(opencl3::memory::Buffer::<u8>::new(raw_buffer)));
    let ocl_buffer = ocl_setup(queue, TRANSFER_BYTES).create_buffer::<u8>().unwrap();

    let by_hand = |is_blocking: bool| unsafe {
        let host = host.borrow_mut().as_mut_ptr().cast();
        for transfer in [raw.write_buffer, raw.read_buffer] {
            let blocks = u32::from(is_blocking);
            check(transfer(
                raw_queue,
                raw_buffer,
                blocks,
                0,
                TRANSFER_BYTES,
                host,
                0,
                null(),
                null_mut(),
            ));
            if !is_blocking {
                check((raw.finish)(raw_queue));
            }
        }
    };

    compare(
        "64 MiB written and read back",
        (61, 1),
        &[("raw FFI", 1.02)],
        &mut [
            Contender::repeating("cl-runtime", 1, || {
                let host = &mut host.borrow_mut()[..];
                queue.write(&buffer, &*host).wait().unwrap();
                queue.read(&buffer, host).wait().unwrap();
            }),
            Contender::repeating("raw FFI", 1, || by_hand(true)),
            Contender::repeating("raw FFI, not blocking", 1, || by_hand(false)),
            Contender::repeating("opencl3", 1, || unsafe {
                let host = &mut host.borrow_mut()[..];
                opencl3_queue.enqueue_write_buffer(opencl3_buffer, 1, 0, host, &[]).unwrap();
                opencl3_queue.enqueue_read_buffer(opencl3_buffer, 1, 0, host, &[]).unwrap();
            }),
            Contender::repeating("ocl", 1, || {
                let host = &mut host.borrow_mut()[..];
                ocl_buffer.write(&*host).enq().unwrap();
                ocl_buffer.read(host).enq().unwrap();
            }),
        ],
    );
}

/// What each of many gates or dropped futures costs, beside each of a tenth as many.
fn growth(queue: &Queue) {
    let context = queue.context();
    let gates = |count: u32| {
        let gates = Vec::from_iter((0..count).map(|_| UserEvent::new(context).unwrap()));
        gates.into_iter().for_each(|gate| gate.complete().unwrap());
    };
    let buffer = Buffer::from_slice(context, &[0u8]).unwrap();
    let futures = |count: u32| {
        let gate = UserEvent::new(context).unwrap();
        queue.marker().after(&gate).enqueue().unwrap();
        for _ in 0..count {
            let read = pin!(queue.read(&buffer, vec![0]).start().unwrap().into_future());
            assert!(read.poll(&mut task::Context::from_waker(Waker::noop())).is_pending());
        }
        gate.complete().and_then(|()| queue.finish()).unwrap();
    };
    let rows: [(_, &dyn Fn(u32)); 2] =
        [("One of 50,000 unset gates", &gates), ("One of 50,000 futures that time out", &futures)];
    // NVIDIA's own user events take minutes at these numbers.
    let is_cpu = queue.device().device_type().unwrap().contains(DeviceType::CPU);
    for (title, work) in rows.into_iter().skip(if is_cpu { 0 } else { 1 }) {
        compare(
            title,
            (5, 50_000),
            &[("one of 5,000", 2.0)],
            &mut [
                Contender::repeating("cl-runtime", 1, || work(50_000)),
                Contender::repeating("one of 5,000", 10, || work(5000)),
            ],
        );
    }
}

/// Maps many sub-buffers of one buffer at once, and then unmaps them. The driver's own cost may grow
/// faster than their number, so raw calls do the same.
fn mapped_sub_buffers(queue: &Queue) {
    let step = queue.device().mem_base_addr_align().unwrap() as usize / 8;
    let parts = |count: usize| {
        let parent = Buffer::<u8>::zeroed(queue.context(), count * step).unwrap();
        Vec::from_iter((0..count).map(|it| parent.sub_buffer(it * step..(it + 1) * step).unwrap()))
    };
    let ours = |parts: &[Buffer<u8>]| {
        drop(Vec::from_iter(parts.iter().map(|part| queue.map(part).wait().unwrap())));
        queue.finish().unwrap();
    };
    let (many, few, lent) = (parts(40_000), parts(4000), parts(40_000));
    let lent =
        Vec::from_iter(lent.iter().map(|part| (RawHandle::<kind::Mem>::raw_handle(part), part)));
    let raw = || unsafe {
        let (handle, mut status) = (queue.raw_handle(), 0);
        let map = |memory| {
            let read = cl_sys::CL_MAP_READ;
            cl_sys::clEnqueueMapBuffer(
                handle,
                memory,
                1,
                read,
                0,
                step,
                0,
                null(),
                null_mut(),
                &mut status,
            )
        };
        let hosts = Vec::from_iter(lent.iter().map(|(memory, _)| *memory).map(map));
        for ((memory, _), host) in lent.iter().zip(hosts) {
            check(cl_sys::clEnqueueUnmapMemObject(handle, *memory, host, 0, null(), null_mut()));
        }
        check(cl_sys::clFinish(handle));
    };
    compare(
        "One of 40,000 mapped sub-buffers",
        (5, 40_000),
        &[("one of 4,000", 2.0)],
        &mut [
            Contender::repeating("cl-runtime", 1, || ours(&many)),
            Contender::repeating("one of 4,000", 10, || ours(&few)),
            Contender::repeating("raw FFI", 1, raw),
        ],
    );
}
