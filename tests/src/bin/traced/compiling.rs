//! Programs that compile while they launch, or again and again.

use std::ptr::null_mut;

use cl_property_tests::raw::check;
use cl_runtime::profile::Format;
use cl_runtime::{Buffer, Context, Device, Kernel, Profiler, Program, Queue, RawHandle};
use cl_sys::*;

fn context() -> (Context, Device) {
    let device = Device::all().unwrap().remove(0);
    (Context::new(&device).unwrap(), device)
}

/// The kernel runs for about 100 µs, which is long enough for a compiler to take its lock meanwhile.
fn build(context: &Context, step: u32) -> Program {
    let body = format!("for (int i = 0; i < 50000; i++) x[{step}] += x[i % 3] * i;");
    Program::build(context, &format!("kernel void add(volatile global uint* x) {{ {body} }}"), "")
        .unwrap()
}

fn launch(queue: &Queue, kernel: &Kernel, x: &Buffer<u32>) {
    unsafe { queue.launch(kernel, 1, (x,)) }.enqueue().unwrap();
}

/// Asks the driver itself, as `Program::binaries` would have a child process compile first.
fn binary_of(program: &Program) -> Vec<u8> {
    let ask = |query, value: *mut c_void| {
        check(unsafe {
            clGetProgramInfo(program.raw_handle(), query, size_of::<usize>(), value, null_mut())
        })
    };
    let mut size = 0usize;
    ask(CL_PROGRAM_BINARY_SIZES, (&raw mut size).cast());
    let mut binary = vec![0; size];
    ask(CL_PROGRAM_BINARIES, [binary.as_mut_ptr()].as_mut_ptr().cast());
    binary
}

/// As tinygrad does, makes each program from a binary, and asks for the next binary while the first
/// launch is under way. The library's profiler watches, and saves `library.json`.
pub fn through_binaries() {
    let ((context, device), profiler) = (context(), Profiler::new());
    let queue = Queue::with_profiling(&context, &device).unwrap();
    let x = Buffer::from_slice(&context, &[1; 4]).unwrap();
    profiler.attach(&queue).unwrap();
    let kernels = [0, 1].map(|step| build(&context, step)).map(|program| {
        let loaded = unsafe { Program::from_binaries(&context, &[binary_of(&program)], "") };
        let kernel = loaded.unwrap().kernel("add").unwrap();
        launch(&queue, &kernel, &x);
        kernel
    });
    kernels.iter().cycle().take(8).for_each(|kernel| launch(&queue, kernel, &x));
    queue.finish().unwrap();
    profiler.finish().unwrap().save("library.json", Format::Json).unwrap();
}

/// Launches two kernels for the first time side by side, and then again. The library's profiler
/// watches, and saves `library.json`.
pub fn on_two_queues() {
    let ((context, device), profiler) = (context(), Profiler::new());
    let parts = [0, 1].map(|step| {
        let queue = Queue::with_profiling(&context, &device).unwrap();
        profiler.attach(&queue).unwrap();
        let x = Buffer::from_slice(&context, &[1; 4]).unwrap();
        (queue, build(&context, step).kernel("add").unwrap(), x)
    });
    for _ in 0..5 {
        parts.iter().for_each(|(queue, kernel, x)| launch(queue, kernel, x));
        parts.iter().for_each(|(queue, ..)| queue.finish().unwrap());
    }
    profiler.finish().unwrap().save("library.json", Format::Json).unwrap();
}

/// Builds one source three times. It includes `step.h` from the current folder.
pub fn with_header(is_edited: bool) {
    let (context, _) = context();
    for step in 0..3 {
        if is_edited {
            std::fs::write("step.h", format!("#define STEP {step}")).unwrap();
        }
        let source = "#include \"step.h\"\nkernel void add(global int* x) { *x += STEP; }";
        Program::build(&context, source, "-I .").unwrap();
    }
}
