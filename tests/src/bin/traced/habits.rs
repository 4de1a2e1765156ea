//! For each finding, a program with the habit and its cured twin. Each prints the line that is to
//! blame, and the nanoseconds that its work took.

use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use cl_property_tests::raw::check;
use cl_runtime::{Kernel, Program, RawHandle};
use cl_sys::*;

use crate::rig::{Rig, made};

const SOURCE: &str = "
    kernel void touch(global uint* x, uint step) { x[get_global_id(0) * step] += 1; }
    kernel void look(global uint* x, uint never) { if (x[get_global_id(0)] == never) x[0] = 0; }
    kernel void grind(global uint* x, uint rounds) {
        uint word = x[get_global_id(0)];
        for (uint i = 0; i < rounds; i++) word = rotate(word * 5 + 1, word);
        x[get_global_id(0)] = word;
    }";

const MIB: usize = 1 << 20;

static LINE: AtomicU32 = AtomicU32::new(0);

/// The call must be on the same line.
macro_rules! blamed {
    ($call:expr) => {{
        LINE.store(line!(), Ordering::Relaxed);
        unsafe { $call }
    }};
}

struct Bench {
    rig: Rig,
    program: Program,
    is_cured: bool,
}

pub fn run(habit: &str, is_cured: bool) {
    let rig = Rig::new();
    let program = Program::build(&rig.context, SOURCE, "").unwrap();
    let bench = Bench { rig, program, is_cured };
    let began = match habit {
        "small-transfers" => bench.small_transfers(),
        "pageable-transfer" => bench.pageable_transfer(),
        "repeated-upload" => bench.uploads("look"),
        "needed-upload" => bench.uploads("touch"),
        "sync-after-each-launch" => bench.round_trips(false),
        "read-after-each-launch" => bench.round_trips(true),
        "wait-between-queues" => {
            bench.ordered_by_waits([0; 2].map(|flags| bench.rig.new_queue(flags)))
        }
        "wait-out-of-order" => {
            bench.ordered_by_waits([bench.rig.new_queue(bench.rig.out_of_order()); 2])
        }
        "repeated-build" => bench.repeated_build(),
        "allocation-churn" => bench.allocation_churn(),
        "underfilled-launch" => bench.underfilled_launch(),
        _ => panic!("no habit is called {habit}"),
    };
    bench.rig.finish();
    println!("{} {}", LINE.load(Ordering::Relaxed), began.elapsed().as_nanos());
}

/// Each habit gives the time at which its work began.
impl Bench {
    fn small_transfers(&self) -> Instant {
        let (queue, host) = (self.rig.queue, vec![7u8; 20_000 * 64]);
        let (buffer, began) = (self.used_buffer(host.len()), Instant::now());
        let size = if self.is_cured { host.len() } else { 64 };
        for (piece, at) in host.chunks(size).zip((0..).step_by(size)) {
            let from = piece.as_ptr().cast();
            check(
                blamed! { clEnqueueWriteBuffer(queue, buffer, 1, at, size, from, 0, null(), null_mut()) },
            );
        }
        began
    }

    fn pageable_transfer(&self) -> Instant {
        let (queue, size) = (self.rig.queue, 32 * MIB);
        let (buffer, mut ordinary, began) =
            (self.used_buffer(size), vec![7u8; size], Instant::now());
        let mut host = ordinary.as_mut_ptr().cast();
        if self.is_cured {
            let pinned = self.buffer(CL_MEM_ALLOC_HOST_PTR, size);
            host = made(|status| unsafe {
                clEnqueueMapBuffer(
                    queue,
                    pinned,
                    1,
                    CL_MAP_WRITE,
                    0,
                    size,
                    0,
                    null(),
                    null_mut(),
                    status,
                )
            });
            unsafe { host.write_bytes(7, size) };
        }
        for _ in 0..100 {
            check(
                blamed! { clEnqueueWriteBuffer(queue, buffer, 1, 0, size, host, 0, null(), null_mut()) },
            );
        }
        began
    }

    /// The same table is written before each launch of the kernel.
    fn uploads(&self, kernel: &str) -> Instant {
        let (queue, table) = (self.rig.queue, vec![7u8; 16 * MIB]);
        let (buffer, from) = (self.used_buffer(table.len()), table.as_ptr().cast());
        let (kernel, began) = (self.warm_kernel(kernel, buffer, 1, [4096, 64]), Instant::now());
        for round in 0..100 {
            if round == 0 || !self.is_cured {
                check(
                    blamed! { clEnqueueWriteBuffer(queue, buffer, 1, 0, table.len(), from, 0, null(), null_mut()) },
                );
            }
            self.launch(&kernel, [4096, 64]);
        }
        began
    }

    fn round_trips(&self, reads: bool) -> Instant {
        let (queue, buffer, mut word) = (self.rig.queue, self.used_buffer(MIB), 0u32);
        let shape = self.filling_shape();
        let (kernel, began) = (self.warm_kernel("touch", buffer, 1, shape), Instant::now());
        for _ in 0..20_000 {
            self.launch(&kernel, shape);
            if !self.is_cured {
                check(blamed! { clFinish(queue) });
            }
            if reads {
                let to = (&raw mut word).cast();
                check(unsafe {
                    clEnqueueReadBuffer(queue, buffer, 1, 0, 4, to, 0, null(), null_mut())
                });
            }
        }
        began
    }

    /// Only the waits keep these launches in their order.
    fn ordered_by_waits(&self, queues: [cl_command_queue; 2]) -> Instant {
        let shape @ [global, local] = self.filling_shape();
        let (kernel, began) =
            (self.warm_kernel("touch", self.used_buffer(MIB), 1, shape), Instant::now());
        for queue in queues.repeat(2000) {
            check(unsafe {
                clEnqueueNDRangeKernel(
                    queue,
                    kernel.raw_handle(),
                    1,
                    null(),
                    &global,
                    &local,
                    0,
                    null(),
                    null_mut(),
                )
            });
            check(unsafe { clFinish(queue) });
        }
        began
    }

    fn repeated_build(&self) -> Instant {
        let (context, began) = (self.rig.context.raw_handle(), Instant::now());
        let source = c"kernel void twice(global float* x) { x[get_global_id(0)] *= 2; }".as_ptr();
        for _ in 0..if self.is_cured { 1 } else { 20 } {
            let program = made(|status| unsafe {
                clCreateProgramWithSource(context, 1, &source, null(), status)
            });
            check(
                blamed! { clBuildProgram(program, 0, null(), c"-DN=1".as_ptr(), None, null_mut()) },
            );
            check(unsafe { clReleaseProgram(program) });
        }
        began
    }

    /// Each round needs scratch memory, of which it touches every page.
    fn allocation_churn(&self) -> Instant {
        let (context, size) = (self.rig.context.raw_handle(), 64 * MIB);
        let (kept, shape) = (self.used_buffer(size), [size / 4096, 64]);
        let (kernel, began) = (self.warm_kernel("touch", kept, 1024, shape), Instant::now());
        for _ in 0..50 {
            let make = || blamed! { clCreateBuffer(context, 0, size, null_mut(), null_mut()) };
            let scratch = (!self.is_cured).then(make);
            set_argument(&kernel, 0, scratch.unwrap_or(kept));
            self.launch(&kernel, shape);
            self.rig.finish();
            scratch.inspect(|scratch| check(unsafe { clReleaseMemObject(*scratch) }));
        }
        began
    }

    fn underfilled_launch(&self) -> Instant {
        let units = self.rig.device.max_compute_units().unwrap();
        let (queue, groups) = (self.rig.queue, if self.is_cured { 2 * units } else { 1 });
        let (global, local) = (64 * groups as usize, 64);
        let kernel = self.warm_kernel("grind", self.used_buffer(MIB), 1, [global, local]);
        set_argument(&kernel, 1, 400_000 / groups);
        let (raw, began) = (kernel.raw_handle(), Instant::now());
        for _ in 0..30 {
            check(
                blamed! { clEnqueueNDRangeKernel(queue, raw, 1, null(), &global, &local, 0, null(), null_mut()) },
            );
        }
        began
    }

    /// A small launch, with a work-group for each compute unit.
    fn filling_shape(&self) -> [usize; 2] {
        [64 * self.rig.device.max_compute_units().unwrap() as usize, 64]
    }

    fn buffer(&self, flags: u64, size: usize) -> cl_mem {
        made(|status| unsafe {
            clCreateBuffer(self.rig.context.raw_handle(), flags, size, null_mut(), status)
        })
    }

    /// Drivers allocate at the first use.
    fn used_buffer(&self, size: usize) -> cl_mem {
        let (queue, buffer, zero) = (self.rig.queue, self.buffer(0, size), [0u32].as_ptr().cast());
        check(unsafe {
            clEnqueueFillBuffer(queue, buffer, zero, 4, 0, size, 0, null(), null_mut())
        });
        self.rig.finish();
        buffer
    }

    /// PoCL compiles at the first launch of a shape.
    fn warm_kernel(&self, name: &str, buffer: cl_mem, number: u32, shape: [usize; 2]) -> Kernel {
        let kernel = self.program.kernel(name).unwrap();
        set_argument(&kernel, 0, buffer);
        set_argument(&kernel, 1, number);
        self.launch(&kernel, shape);
        self.rig.finish();
        kernel
    }

    fn launch(&self, kernel: &Kernel, [global, local]: [usize; 2]) {
        let (queue, kernel) = (self.rig.queue, kernel.raw_handle());
        check(unsafe {
            clEnqueueNDRangeKernel(queue, kernel, 1, null(), &global, &local, 0, null(), null_mut())
        });
    }
}

fn set_argument<T>(kernel: &Kernel, index: u32, value: T) {
    check(unsafe {
        clSetKernelArg(kernel.raw_handle(), index, size_of::<T>(), (&raw const value).cast())
    });
}
