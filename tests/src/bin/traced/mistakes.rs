//! Programs that fail, leak and hang. Each prints the lines that a trace should name.

use std::ptr::{null, null_mut};
use std::time::Duration;

use cl_property_tests::raw::{check, made};
use cl_runtime::{Program, RawHandle};
use cl_sys::*;

use crate::named;
use crate::rig::{BYTES, Rig, launch};
use crate::scenarios::{end_by, wait_for_the_test};

pub fn fail_and_leak() {
    let rig = Rig::new();
    let (context, queue, buffer) = (rig.context.raw_handle(), rig.queue, rig.buffer);
    let (kernel, device) = (rig.kernel.raw_handle(), rig.device.raw_handle());
    let mut bytes = [0u8; 2 * BYTES];
    let (to, none) = (bytes.as_mut_ptr().cast(), null_mut());
    unsafe {
        for _ in 0..3 {
            named! { "read", clEnqueueReadBuffer(queue, buffer, 1, 0, 2 * BYTES, to, 0, null(), none) };
        }
        named! { "create", clCreateBuffer(context, 0, 0, null_mut(), null_mut()) };
        named! { "probe", clGetDeviceInfo(device, 0x7777, BYTES, to, null_mut()) };
        for _ in 0..5000 {
            check(clSetKernelArg(kernel, 0, size_of::<cl_mem>(), (&raw const buffer).cast()));
        }
        named! { "argument", clSetKernelArg(kernel, 9, 4, to) };

        let mut kept = Vec::new();
        for _ in 0..300 {
            kept.push(named! { "leak", clCreateBuffer(context, 0, 65536, null_mut(), null_mut()) });
        }
        // One outlives its release by a second reference, and one through a sub-buffer.
        let region = [0, BYTES];
        check(clRetainMemObject(kept[0]));
        named! { "part", clCreateSubBuffer(kept[1], 0, 0x1220, region.as_ptr().cast(), null_mut()) };
        kept[..100].iter().for_each(|buffer| check(clReleaseMemObject(*buffer)));
    }
    let source = "kernel void broken() { no_such_name = 1; }";
    assert!(named! { "build", Program::build(&rig.context, source, "-DTRIED") }.is_err());
    end_by("kill");
}

/// Two threads wait for a gate, in different calls, until the process is killed.
pub fn hang(seconds: u64) {
    let rig = Rig::new();
    let gate = rig.new_gate();
    // rusticl's `clFinish` would return early from a queue that the other thread's wait has flushed.
    let queue = rig.new_queue(0);
    launch(queue, rig.kernel.raw_handle(), &[gate], null_mut());
    let [queue, held] = [queue, rig.launch_with_event(&[gate])].map(|it| it.expose_provenance());
    let handle = std::ptr::with_exposed_provenance_mut;
    std::thread::spawn(move || named! { "clFinish", unsafe { clFinish(handle(queue)) } });
    std::thread::spawn(
        move || named! { "clWaitForEvents", unsafe { clWaitForEvents(1, &handle(held)) } },
    );
    std::thread::sleep(Duration::from_secs(seconds));
    end_by("kill");
}

/// Launches 3, 50 and 700 times, with a pause for the test between them.
pub fn three_phases() {
    let rig = Rig::new();
    for count in [3, 50, 700] {
        rig.launch(count);
        rig.finish();
        wait_for_the_test("");
    }
}

/// Looks for a type of device that is not there.
pub fn want_accelerator() {
    let (mut platform, mut count) = (null_mut(), 0);
    let has_one = unsafe {
        clGetPlatformIDs(1, &mut platform, null_mut()) == 0
            && clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 0, null_mut(), &mut count) == 0
    };
    std::process::exit((!has_one).into());
}

/// Each of this many threads makes one call and ends, in waves that are alive together.
pub fn short_threads(count: usize, at_once: usize) {
    let (rig, all_alive) = (Rig::new(), std::sync::Barrier::new(at_once));
    let context = &rig.context;
    for _ in 0..count / at_once {
        std::thread::scope(|scope| {
            for _ in 0..at_once {
                scope.spawn(|| {
                    let gate =
                        made(|status| unsafe { clCreateUserEvent(context.raw_handle(), status) });
                    all_alive.wait();
                    check(unsafe { clReleaseEvent(gate) });
                });
            }
        });
    }
}

/// Each binding makes a buffer, which is leaked.
pub fn through_bindings() {
    let rig = Rig::new();
    std::mem::forget(named! { "cl-runtime", cl_runtime::Buffer::<u8>::zeroed(&rig.context, 1001) });

    let context = opencl3::context::Context::from_device(&rig.device.raw_handle().into()).unwrap();
    type Buffer = opencl3::memory::Buffer<u8>;
    std::mem::forget(
        named! { "opencl3", unsafe { Buffer::create(&context, 0, 1002, null_mut()) } },
    );

    let context = ocl::Context::builder().build().unwrap();
    let builder = ocl::Buffer::<u8>::builder().context(&context).len(1003);
    std::mem::forget(named! { "ocl", builder.build() });
}

/// Writes the same range twice, behind a gate that this thread sets afterwards.
pub fn gated_uploads() {
    let (rig, bytes) = (Rig::new(), [0u8; BYTES]);
    let (gate, from) = (rig.new_gate(), bytes.as_ptr().cast());
    for _ in 0..2 {
        check(unsafe {
            clEnqueueWriteBuffer(rig.queue, rig.buffer, 0, 0, BYTES, from, 1, &gate, null_mut())
        });
    }
    check(unsafe { clSetUserEventStatus(gate, CL_COMPLETE) });
    rig.finish();
}

/// The callback of a build drops the only reference to its program.
pub fn release_in_callback() {
    extern "C" fn release(program: cl_program, _: *mut c_void) {
        check(unsafe { clReleaseProgram(program) });
    }
    let (rig, source) = (Rig::new(), c"kernel void brief() {}".as_ptr());
    let program = made(|status| unsafe {
        clCreateProgramWithSource(rig.context.raw_handle(), 1, &source, null(), status)
    });
    check(unsafe { clBuildProgram(program, 0, null(), null(), Some(release), null_mut()) });
}
