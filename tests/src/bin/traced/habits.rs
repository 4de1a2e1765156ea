//! For each finding, a program with the habit and its cured twin. Each prints the line that is to
//! blame, and the nanoseconds that its work took. The tests run them briefly, and the benchmark
//! runs them with `long`, for a fixed number of rounds.

use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use cl_property_tests::raw::{check, made};
use cl_runtime::{Kernel, Program, RawHandle};
use cl_sys::*;

use crate::rig::Rig;

const SOURCE: &str = "
    kernel void touch(global uint* x, uint step) { x[get_global_id(0) * step] += 1; }
    kernel void look(global uint* x, uint never) { if (x[get_global_id(0)] == never) x[0] = 0; }
    kernel void grind(global uint* x, uint rounds) {
        uint word = x[get_global_id(0)];
        for (uint i = 0; i < rounds; i++) word = rotate(word * 5 + 1, word);
        x[get_global_id(0)] = word;
    }";

const MIB: usize = 1 << 20;

/// Ends a brief run whose cured rounds take next to no time.
const MOST_BATCHES: usize = 200;

static LINE: AtomicU32 = AtomicU32::new(0);

/// The call must be on the same line.
macro_rules! blamed {
    ($call:expr) => {{
        LINE.store(line!(), Ordering::Relaxed);
        unsafe { $call }
    }};
}

/// How a loop gets the word that each of its steps reads.
#[derive(Clone, Copy, PartialEq)]
enum Readback {
    Blocking,
    /// The read does not block, and the host waits for its event at once.
    Awaited,
    AfterFinish,
    /// The host waits for the previous step's read, so the device always has work.
    OneStepLate,
}

/// What happens to the data that a loop downloads after each launch.
#[derive(Clone, Copy, PartialEq)]
enum Detour {
    SameBuffer,
    /// The read does not block, and a copy of its bytes is written to another buffer.
    OtherBuffer,
    NewBuffer,
    /// The host changes the last byte, so both transfers are needed.
    Changed,
    /// The data is all zeros, like any memory that the host has cleared.
    Zeros,
}

struct Bench {
    rig: Rig,
    program: Program,
    is_cured: bool,
    is_long: bool,
    started: Instant,
}

pub fn run(habit: &str, is_cured: bool, is_long: bool) {
    let (started, rig) = (Instant::now(), Rig::new());
    let program = Program::build(&rig.context, SOURCE, "").unwrap();
    let bench = Bench { rig, program, is_cured, is_long, started };
    let took = match habit {
        "small-transfers" => bench.small_transfers(),
        "pageable-transfer" => bench.pageable_transfer(),
        "repeated-upload" => bench.uploads("look"),
        "needed-upload" => bench.uploads("touch"),
        "sync-after-each-launch" => bench.awaited_launches(),
        "readback-after-each-launch" => bench.readbacks(Readback::Blocking),
        "awaited-readback" => bench.readbacks(Readback::Awaited),
        "finished-readback" => bench.readbacks(Readback::AfterFinish),
        "overlapped-readback" => bench.readbacks(Readback::OneStepLate),
        "round-trip" => bench.round_trips(Detour::SameBuffer),
        "round-trip-without-blocking" => bench.round_trips(Detour::OtherBuffer),
        "round-trip-to-new-buffer" => bench.round_trips(Detour::NewBuffer),
        "changed-on-the-host" => bench.round_trips(Detour::Changed),
        "round-trip-of-zeros" => bench.round_trips(Detour::Zeros),
        "wait-between-queues" => {
            bench.ordered_by_waits([0; 2].map(|flags| bench.rig.new_queue(flags)))
        }
        "wait-out-of-order" => {
            bench.ordered_by_waits([bench.rig.new_queue(bench.rig.out_of_order()); 2])
        }
        "repeated-build" => bench.repeated_build(false),
        "repeated-build-of-pyopencl" => bench.repeated_build(true),
        "rebuild-for-a-constant" => {
            bench.rebuilds(|number| (format!("x[0] *= {number}"), String::new()))
        }
        "rebuild-for-an-option" => {
            bench.rebuilds(|number| ("x[0] *= N".into(), format!("-DN={number}")))
        }
        "specialised-builds" => bench.rebuilds(|number| {
            ("uint t[N % 64 + 1]; t[step] = 1; x[0] = t[0]".into(), format!("-DN={number}"))
        }),
        "allocation-churn" => bench.allocation_churn(),
        "underfilled-launch" => bench.underfilled_launch(),
        _ => panic!("no habit is called {habit}"),
    };
    println!("{} {}", LINE.load(Ordering::Relaxed), took.as_nanos());
}

/// Each habit returns the time that its work took.
impl Bench {
    /// Calls `round` with the number of each round. A long run has `long` rounds.
    ///
    /// A brief run has batches of `brief` rounds, until they have taken as long as the start-up did.
    /// The habit is then far above 2% of the run, however slow the driver or busy the machine.
    fn repeat(&self, [brief, long]: [usize; 2], mut round: impl FnMut(usize)) -> Duration {
        let (batches, rounds) = if self.is_long { (1, long) } else { (MOST_BATCHES, brief) };
        let began = Instant::now();
        for batch in 0..batches {
            (batch * rounds..(batch + 1) * rounds).for_each(&mut round);
            self.rig.finish();
            if began.elapsed() >= began - self.started {
                break;
            }
        }
        began.elapsed()
    }

    /// The writes of a brief run do not block. On a busy machine a blocking write waits milliseconds
    /// for a core, and no finding blames the write for that.
    fn small_transfers(&self) -> Duration {
        let (pieces, blocks) = if self.is_long { (20_000, CL_TRUE) } else { (2000, CL_FALSE) };
        let (queue, host) = (self.rig.queue, vec![7u8; pieces * 64]);
        let buffer = self.used_buffer(host.len());
        let size = if self.is_cured { host.len() } else { 64 };
        self.repeat([1, 1], |_| {
            for (piece, at) in host.chunks(size).zip((0..).step_by(size)) {
                let from = piece.as_ptr().cast();
                check(
                    blamed! { clEnqueueWriteBuffer(queue, buffer, blocks, at, size, from, 0, null(), null_mut()) },
                );
            }
        })
    }

    fn pageable_transfer(&self) -> Duration {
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
        // Pinning is a part of the cure's cost.
        began.elapsed() + self.repeat([10, 100], |_| {
            check(
                blamed! { clEnqueueWriteBuffer(queue, buffer, 1, 0, size, host, 0, null(), null_mut()) },
            );
        })
    }

    /// The same table is written before each launch of the kernel.
    fn uploads(&self, kernel: &str) -> Duration {
        let (queue, table) = (self.rig.queue, vec![7u8; 16 * MIB]);
        let (buffer, from) = (self.used_buffer(table.len()), table.as_ptr().cast());
        let kernel = self.warm_kernel(kernel, buffer, 1, [4096, 64]);
        self.repeat([4, 100], |round| {
            if round == 0 || !self.is_cured {
                check(
                    blamed! { clEnqueueWriteBuffer(queue, buffer, 1, 0, table.len(), from, 0, null(), null_mut()) },
                );
            }
            self.launch(&kernel, [4096, 64]);
        })
    }

    fn awaited_launches(&self) -> Duration {
        let (queue, shape) = (self.rig.queue, self.filling_shape());
        let kernel = self.warm_kernel("touch", self.used_buffer(MIB), 1, shape);
        self.repeat([200, 20_000], |_| {
            self.launch(&kernel, shape);
            if !self.is_cured {
                check(blamed! { clFinish(queue) });
            }
        })
    }

    /// The cured twin reads after one launch in 50.
    fn readbacks(&self, way: Readback) -> Duration {
        let (queue, buffer, shape) = (self.rig.queue, self.used_buffer(MIB), self.filling_shape());
        let kernel = self.warm_kernel("touch", buffer, 1, shape);
        let (mut word, mut earlier) = (0u32, null_mut());
        let blocks = matches!(way, Readback::Blocking | Readback::AfterFinish).into();
        self.repeat([200, 20_000], |round| {
            self.launch(&kernel, shape);
            if self.is_cured && round % 50 > 0 {
                return;
            }
            if way == Readback::AfterFinish {
                self.rig.finish();
            }
            let (to, mut event) = ((&raw mut word).cast(), null_mut());
            let out = if blocks == CL_TRUE { null_mut() } else { &raw mut event };
            check(blamed! { clEnqueueReadBuffer(queue, buffer, blocks, 0, 4, to, 0, null(), out) });
            if way == Readback::OneStepLate {
                std::mem::swap(&mut event, &mut earlier);
            }
            if !event.is_null() {
                check(unsafe { clWaitForEvents(1, &event) });
                check(unsafe { clReleaseEvent(event) });
            }
        })
    }

    /// The cured twin leaves the data on the device.
    fn round_trips(&self, detour: Detour) -> Duration {
        let (queue, context, size) = (self.rig.queue, self.rig.context.raw_handle(), 16 * MIB);
        let ([buffer, other], mut data) =
            ([size; 2].map(|it| self.used_buffer(it)), vec![7u8; size]);
        let name = if detour == Detour::Zeros { "look" } else { "touch" };
        let kernel = self.warm_kernel(name, buffer, 1, [4096, 64]);
        self.repeat([4, 100], |_| {
            self.launch(&kernel, [4096, 64]);
            if self.is_cured {
                return;
            }
            let (to, blocks) = (data.as_mut_ptr().cast(), (detour != Detour::OtherBuffer).into());
            check(unsafe { clEnqueueReadBuffer(queue, buffer, blocks, 0, size, to, 0, null(), null_mut()) });
            self.rig.finish();
            match detour {
                Detour::OtherBuffer => data = data.clone(),
                Detour::Changed => data[size - 1] ^= 1,
                _ => {}
            }
            let (from, flags) = (data.as_mut_ptr().cast(), CL_MEM_COPY_HOST_PTR);
            if detour == Detour::NewBuffer {
                let new = blamed! { clCreateBuffer(context, flags, size, from, null_mut()) };
                return check(unsafe { clReleaseMemObject(new) });
            }
            let to = if detour == Detour::OtherBuffer { other } else { buffer };
            check(blamed! { clEnqueueWriteBuffer(queue, to, 1, 0, size, from, 0, null(), null_mut()) });
        })
    }

    /// Only the waits keep these launches in their order.
    fn ordered_by_waits(&self, queues: [cl_command_queue; 2]) -> Duration {
        let shape @ [global, local] = self.filling_shape();
        let kernel = self.warm_kernel("touch", self.used_buffer(MIB), 1, shape);
        self.repeat([200, 4000], |round| {
            let queue = queues[round % 2];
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
        })
    }

    /// pyopencl makes each source unique with a line of its own.
    fn repeated_build(&self, is_like_pyopencl: bool) -> Duration {
        // With a cold cache, the first build can take fifty times as long as a later one.
        self.repeat([4, 20], |round| {
            if self.is_cured && round > 0 {
                return;
            }
            let mut source =
                "kernel void twice(global float* x) { x[get_global_id(0)] *= 2; }".to_owned();
            if is_like_pyopencl {
                source += &format!("\n\n__constant int pyopencl_defeat_cache_{round:032x} = 0;");
            }
            check(unsafe { clReleaseProgram(self.build(&source, "-DN=1")) });
        })
    }

    /// Each round has a new number, of which `text` makes a kernel's body and the options. The cured twin
    /// passes it as an argument.
    fn rebuilds(&self, text: fn(u32) -> (String, String)) -> Duration {
        let (queue, buffer, mut kernel) = (self.rig.queue, self.used_buffer(MIB), null_mut());
        // A long run has numbers that no driver's cache has seen.
        let first = if self.is_long { std::process::id() << 8 } else { 2 };
        self.repeat([5, 20], |round| {
            let number = first + round as u32;
            if !self.is_cured || round == 0 {
                let (body, options) = if self.is_cured {
                    ("x[0] *= step".into(), format!("-DRUN={first}"))
                } else {
                    text(number)
                };
                let program = self.build(
                    &format!("kernel void scale(global uint* x, uint step) {{ {body}; }}"),
                    &options,
                );
                kernel =
                    made(|status| unsafe { clCreateKernel(program, c"scale".as_ptr(), status) });
            }
            let step = if self.is_cured { number } else { 0 };
            check(unsafe {
                clSetKernelArg(kernel, 0, size_of::<cl_mem>(), (&raw const buffer).cast())
            });
            check(unsafe { clSetKernelArg(kernel, 1, 4, (&raw const step).cast()) });
            check(unsafe {
                clEnqueueNDRangeKernel(queue, kernel, 1, null(), &1, &1, 0, null(), null_mut())
            });
            self.rig.finish();
        })
    }

    fn build(&self, source: &str, options: &str) -> cl_program {
        let [source, options] = [source, options].map(|text| CString::new(text).unwrap());
        let (context, options) = (self.rig.context.raw_handle(), options.as_ptr());
        let program = made(|status| unsafe {
            clCreateProgramWithSource(context, 1, &source.as_ptr(), null(), status)
        });
        check(blamed! { clBuildProgram(program, 0, null(), options, None, null_mut()) });
        program
    }

    /// Each round needs scratch memory, of which it touches every page.
    fn allocation_churn(&self) -> Duration {
        let (context, size) = (self.rig.context.raw_handle(), 64 * MIB);
        let (kept, shape) = (self.used_buffer(size), [size / 4096, 64]);
        let kernel = self.warm_kernel("touch", kept, 1024, shape);
        self.repeat([22, 50], |_| {
            let make = || blamed! { clCreateBuffer(context, 0, size, null_mut(), null_mut()) };
            let scratch = (!self.is_cured).then(make);
            set_argument(&kernel, 0, scratch.unwrap_or(kept));
            self.launch(&kernel, shape);
            self.rig.finish();
            scratch.inspect(|scratch| check(unsafe { clReleaseMemObject(*scratch) }));
        })
    }

    fn underfilled_launch(&self) -> Duration {
        let units = self.rig.device.max_compute_units().unwrap();
        let (queue, groups) = (self.rig.queue, if self.is_cured { 2 * units } else { 1 });
        let (global, local) = (64 * groups as usize, 64);
        let kernel = self.warm_kernel("grind", self.used_buffer(MIB), 1, [global, local]);
        set_argument(&kernel, 1, 400_000 / groups);
        let raw = kernel.raw_handle();
        self.repeat([1, 30], |_| {
            check(
                blamed! { clEnqueueNDRangeKernel(queue, raw, 1, null(), &global, &local, 0, null(), null_mut()) },
            );
        })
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
