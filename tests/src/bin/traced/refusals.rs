//! Breaks one rule after another, and waits or crashes in ways that a trace should explain.

use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};
use std::time::Duration;

use cl_property_tests::raw::{check, made};
use cl_runtime::RawHandle;
use cl_sys::*;

use crate::named;
use crate::rig::{BYTES, Rig, launch};
use crate::scenarios::end_by;

/// The program does not ask for its arguments' names, and a macro of the options decides a type.
const SOURCE: &CStr = c"
    typedef struct { REAL weight; int radius; } Filter;
    kernel void blur(global float* image, Filter filter, local float* tile, int width) {
        tile[0] = filter.weight; barrier(CLK_LOCAL_MEM_FENCE); if (!width) image[0] = tile[0];
    }
    kernel __attribute__((reqd_work_group_size(8, 1, 1))) void tiled() {}";

pub fn break_rules() {
    let rig = Rig::new();
    let (context, queue, buffer) = (rig.context.raw_handle(), rig.queue, rig.buffer);
    let (mut bytes, none) = ([0u8; 2 * BYTES], null_mut());
    let host = bytes.as_mut_ptr().cast::<c_void>();
    let create =
        |flags, size, host| unsafe { clCreateBuffer(context, flags, size, host, null_mut()) };
    unsafe {
        let program =
            made(|status| clCreateProgramWithSource(context, 1, &SOURCE.as_ptr(), null(), status));
        let kernel = |name: &CStr| clCreateKernel(program, name.as_ptr(), null_mut());
        kernel(c"blur");
        check(clBuildProgram(program, 0, null(), c"-DREAL=float".as_ptr(), None, null_mut()));
        kernel(c"blurr");
        let (blur, tiled) = (kernel(c"blur"), kernel(c"tiled"));
        let run = |kernel, global: usize, local: usize| {
            clEnqueueNDRangeKernel(queue, kernel, 1, null(), &global, &local, 0, null(), none)
        };
        check(clSetKernelArg(blur, 0, size_of::<cl_mem>(), (&raw const buffer).cast()));
        check(clSetKernelArg(blur, 2, 16, null()));
        run(blur, 64, 8);
        clSetKernelArg(blur, 4, 4, host);
        clSetKernelArg(blur, 3, 8, host);
        clSetKernelArg(blur, 2, 4, host);
        clSetKernelArg(blur, 0, 4, host);
        check(clSetKernelArg(blur, 1, 8, host));
        // A new kernel has no arguments, whatever one at its address has had.
        for _ in 0..2 {
            let fresh = kernel(c"blur");
            check(clSetKernelArg(fresh, 3, 4, host));
            run(fresh, 64, 8);
            check(clSetKernelArg(fresh, 1, 8, host));
            check(clReleaseKernel(fresh));
        }
        check(clSetKernelArg(blur, 3, 4, host));
        run(blur, 1000, 48);
        run(blur, 1000, 48);
        run(blur, 1 << 20, 1 << 20);
        run(tiled, 64, 16);
        clEnqueueNDRangeKernel(queue, blur, 4, null(), [1; 4].as_ptr(), null(), 0, null(), none);

        clEnqueueReadBuffer(queue, buffer, 1, 1000, 100, host, 0, null(), none);
        clEnqueueWriteBuffer(queue, buffer, 1, 0, 8, null(), 0, null(), none);
        clEnqueueReadBuffer(queue, null_mut(), 1, 0, 8, host, 0, null(), none);
        clEnqueueReadBuffer(queue, buffer, 1, 0, 8, host, 1, null(), none);
        clEnqueueReadBuffer(
            queue,
            create(CL_MEM_HOST_NO_ACCESS, 8, null_mut()),
            1,
            0,
            8,
            host,
            0,
            null(),
            none,
        );
        clEnqueueCopyBuffer(queue, buffer, create(0, 8, null_mut()), 0, 4, 8, 0, null(), none);
        clEnqueueCopyBuffer(queue, buffer, buffer, 0, 4, 8, 0, null(), none);
        clEnqueueFillBuffer(queue, buffer, host, 4, 0, 10, 0, null(), none);
        let (zeros, region) = ([0; 3].as_ptr(), [32, 40, 1]);
        clEnqueueReadBufferRect(
            queue,
            buffer,
            1,
            zeros,
            zeros,
            region.as_ptr(),
            0,
            0,
            0,
            0,
            host,
            0,
            null(),
            none,
        );
        let rows = [16, 2, 1];
        clEnqueueReadBufferRect(
            queue,
            buffer,
            1,
            zeros,
            zeros,
            rows.as_ptr(),
            0,
            0,
            8,
            0,
            host,
            0,
            null(),
            none,
        );
        let kept_out = create(CL_MEM_HOST_READ_ONLY, 8, null_mut());
        clEnqueueMapBuffer(queue, kept_out, 1, CL_MAP_WRITE, 0, 8, 0, null(), none, null_mut());
        clBuildProgram(program, 0, null(), c"-DREAL=int".as_ptr(), None, null_mut());
        create(0, 0, null_mut());
        create(0, 1 << 50, null_mut());
        create(CL_MEM_COPY_HOST_PTR, 8, null_mut());
        create(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 8, null_mut());
        clCreateSubBuffer(
            buffer,
            0,
            CL_BUFFER_CREATE_TYPE_REGION,
            [0, 2 * BYTES].as_ptr().cast(),
            null_mut(),
        );

        let mut format = cl_image_format {
            image_channel_order: CL_RGBA,
            image_channel_data_type: CL_UNORM_INT8,
        };
        let image = clCreateImage2D(context, 0, &mut format, 8, 4, 0, null_mut(), null_mut());
        clEnqueueReadImage(queue, image, 1, zeros, [4, 8, 1].as_ptr(), 0, 0, host, 0, null(), none);
        for (image_channel_order, image_width) in [(CL_RGBA, 1 << 20), (CL_RGB, 8)] {
            let format = cl_image_format { image_channel_order, image_channel_data_type: CL_FLOAT };
            let shape = cl_image_desc {
                image_type: CL_MEM_OBJECT_IMAGE2D,
                image_width,
                image_height: 8,
                ..std::mem::zeroed()
            };
            clCreateImage(context, 0, &format, &shape, null_mut(), null_mut());
        }

        let event = rig.launch_with_event(&[]);
        rig.finish();
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, host, null_mut());
    }
}

/// Takes each step, and then gives 64 bytes to the second argument of the last build's kernel `k`.
pub fn misfit_argument(source: &str, steps: &[&str]) {
    let (rig, source, mut program) = (Rig::new(), CString::new(source).unwrap(), null_mut());
    let (context, options) = (rig.context.raw_handle(), c"-I inc".as_ptr());
    for step in steps {
        match *step {
            "build" => unsafe {
                let text = source.as_ptr();
                program = made(|it| clCreateProgramWithSource(context, 1, &text, null(), it));
                check(clBuildProgram(program, 0, null(), options, None, null_mut()));
            },
            "edit" => std::fs::write("inc/real.h", "#define real short\n").unwrap(),
            folder => std::env::set_current_dir(folder).unwrap(),
        }
    }
    unsafe {
        let kernel = made(|status| clCreateKernel(program, c"k".as_ptr(), status));
        clSetKernelArg(kernel, 1, 64, [0u8; 64].as_ptr().cast());
    }
}

/// One kernel has ended just before another crashes, and two wait behind that.
pub fn crash_among_kernels() {
    let rig = Rig::new();
    let [decrement, stray] = ["decrement", "stray"].map(|name| rig.new_kernel(name));
    let gate = rig.new_gate();
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
    launch(rig.queue, decrement.raw_handle(), &[], null_mut());
    rig.finish();
    launch(rig.queue, decrement.raw_handle(), &[gate], null_mut());
    launch(rig.queue, stray.raw_handle(), &[], null_mut());
    rig.launch(2);
    check(unsafe { clSetUserEventStatus(gate, CL_COMPLETE) });
    println!("the wait gives {}", unsafe { clFinish(rig.queue) });
}

pub fn crash_behind_a_gate() {
    let rig = Rig::new();
    rig.launch_with_event(&[rig.new_gate()]);
    end_by("kill");
}

/// A wait vouches for the first kernel, and nothing for the others. Then the driver may fail the read.
pub fn read_after_launches() {
    let rig = Rig::new();
    let [decrement, stray] = ["decrement", "stray"].map(|name| rig.new_kernel(name));
    launch(rig.queue, decrement.raw_handle(), &[], null_mut());
    rig.finish();
    rig.launch(3);
    if std::env::var_os("STRAY").is_some() {
        launch(rig.queue, stray.raw_handle(), &[], null_mut());
    }
    // The commands end, and the tracer sees that, before the failure.
    check(unsafe { clFlush(rig.queue) });
    std::thread::sleep(Duration::from_millis(200));
    let mut byte = 0u8;
    unsafe {
        clEnqueueReadBuffer(
            rig.queue,
            rig.buffer,
            0,
            0,
            1,
            (&raw mut byte).cast(),
            0,
            null(),
            null_mut(),
        )
    };
    unsafe { clFinish(rig.queue) };
}

/// The last gate holds the wait, through an event of another queue. The other gates do not.
pub fn wait_for_ever() {
    let rig = Rig::new();
    let (opened, unrelated) = (rig.new_gate(), rig.new_gate());
    let context = rig.context.raw_handle();
    let (forgotten, line) = (unsafe { clCreateUserEvent(context, null_mut()) }, line!());
    launch(rig.new_queue(0), rig.kernel.raw_handle(), &[unrelated], null_mut());
    rig.launch_with_event(&[opened, forgotten]);
    let (behind, other) = (rig.launch_with_event(&[]), rig.new_queue(0));
    launch(other, rig.kernel.raw_handle(), &[behind], null_mut());
    check(unsafe { clSetUserEventStatus(opened, CL_COMPLETE) });
    println!("waiting {} {line}", std::process::id());
    unsafe { clFinish(other) };
}

pub fn wait_for_a_long_kernel() {
    let rig = Rig::new();
    let source = "kernel void endless(volatile global int* x) { while (x[0] == 0) {} }";
    let endless =
        cl_runtime::Program::build(&rig.context, source, "").unwrap().kernel("endless").unwrap();
    let (kernel, ones) = (endless.raw_handle(), rig.new_buffer());
    check(unsafe {
        clEnqueueFillBuffer(
            rig.queue,
            ones,
            [1u8].as_ptr().cast(),
            1,
            0,
            BYTES,
            0,
            null(),
            null_mut(),
        )
    });
    // The first launches end at once. They leave the kernels compiled and loaded for the second.
    rig.launch(1);
    for buffer in [ones, rig.new_buffer()] {
        rig.finish();
        check(unsafe {
            clSetKernelArg(kernel, 0, size_of::<cl_mem>(), (&raw const buffer).cast())
        });
        launch(rig.queue, kernel, &[], null_mut());
    }
    rig.launch(1);
    std::thread::spawn(|| {
        std::thread::sleep(Duration::from_millis(500));
        end_by("kill");
    });
    rig.finish();
}

pub fn fail_a_gate() {
    let rig = Rig::new();
    let gate =
        named! { "gate", unsafe { clCreateUserEvent(rig.context.raw_handle(), null_mut()) } };
    let held = rig.launch_with_event(&[gate]);
    let unrelated = rig.new_gate();
    check(unsafe { clSetUserEventStatus(gate, -77) });
    check(unsafe { clSetUserEventStatus(unrelated, -5) });
    unsafe { clWaitForEvents(1, &held) };
    unsafe { clWaitForEvents(1, &gate) };
}

/// Installs a handler that makes the page of a fault writable, if there is such a page.
fn cure_faults(flags: i32) {
    extern "C" fn unprotect(signal: i32, info: *mut libc::siginfo_t, _: *mut c_void) {
        if signal == libc::SIGSEGV {
            unsafe { libc::mprotect((*info).si_addr(), 1, libc::PROT_WRITE) };
        }
    }
    let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
    action.sa_sigaction = unprotect as *const () as usize;
    action.sa_flags = libc::SA_SIGINFO | flags;
    for signal in [libc::SIGSEGV, libc::SIGABRT] {
        check(unsafe { libc::sigaction(signal, &action, null_mut()) });
    }
}

fn write_to_a_closed_page() {
    let page =
        unsafe { libc::mmap(null_mut(), 1, 0, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0) };
    unsafe { page.cast::<u8>().write_volatile(1) };
}

/// The program handles its own faults, as a garbage collector does.
pub fn survive_faults() {
    let rig = Rig::new();
    cure_faults(0);
    for _ in 0..1000 {
        rig.launch(1);
        write_to_a_closed_page();
    }
    rig.finish();
}

/// Exits with 43 if a signal that had no handler before the first launch still has none after it.
pub fn look_for_a_handler() {
    let rig = Rig::new();
    unsafe { libc::signal(libc::SIGSEGV, libc::SIG_DFL) };
    rig.launch(1);
    rig.finish();
    let earlier = unsafe { libc::signal(libc::SIGSEGV, libc::SIG_DFL) };
    std::process::exit(if earlier == libc::SIG_DFL { 43 } else { 0 });
}

/// The program's handler runs only once, as LLVM's does.
pub fn fault_once(then: &str) {
    let rig = Rig::new();
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
    cure_faults(libc::SA_RESETHAND);
    if then == "leave" {
        extern "C" fn leave(_: i32) {
            unsafe { libc::_exit(0) };
        }
        unsafe { libc::signal(libc::SIGSEGV, leave as *const () as usize) };
    }
    rig.launch(1);
    rig.finish();
    match then {
        "abort" => std::process::abort(),
        "die" => unsafe { std::ptr::without_provenance_mut::<u8>(8).write_volatile(1) },
        _ => write_to_a_closed_page(),
    }
    match then {
        "exit" => std::process::exit(0),
        "call" => rig.finish(),
        _ => {}
    }
    unsafe { libc::_exit(0) };
}

pub fn hoard_events(count: usize) {
    let rig = Rig::new();
    let events = Vec::from_iter((0..count).map(|_| rig.launch_with_event(&[])));
    rig.finish();
    events.into_iter().for_each(|event| check(unsafe { clReleaseEvent(event) }));
    check(unsafe { clReleaseEvent(rig.launch_with_event(&[])) });
    rig.finish();
}
