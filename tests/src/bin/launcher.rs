//! Launches the kernels of a file as a script says, for `clprobe sanitize` to check.
//!
//! `launcher FILE OPTIONS SCRIPT`. The script's steps have a `;` between them. Buffers hold `int`s.
//!
//! | Step | Does |
//! | --- | --- |
//! | `buffer NAME COUNT [unwritten \| read_only \| write_only]` | Makes a buffer that holds 0, 1, 2 and so on |
//! | `part NAME PARENT FROM COUNT` | Makes a sub-buffer |
//! | `image NAME WIDTH HEIGHT` | Makes an image, which a launch takes like a buffer |
//! | `write NAME FROM COUNT` | Writes zeros |
//! | `queue NUMBER` | Uses that queue from here on |
//! | `launch KERNEL GLOBAL LOCAL ARGUMENT...` | An argument is a buffer, `null`, `local:BYTES`, `float:X` or an `int` |
//! | `task KERNEL ARGUMENT...` | Launches with `clEnqueueTask` |
//! | `for SECONDS STEP...` | Repeats the step for that long |
//! | `gate`, `open`, `fail` | Holds the queue with a user event, and completes or fails that event. `fail` then exits |
//! | `hold-all` | Launches every kernel behind a gate that is never set, and exits. So each is rewritten and built, and none runs |
//! | `let-go` | Drops the program and the context, and prints how many references the queues and buffers leave to that |
//! | `finish`, `print NAME` | Waits for the queue, and reads and prints a buffer |

// The handles live until the process ends. What a kernel does is for the tool to judge.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::collections::HashMap;
use std::ptr::{from_ref, null, null_mut};

use cl_property_tests::raw::{check, made};
use cl_runtime::{Context, Device, Kernel, Program, RawHandle};
use cl_sys::*;

struct Stage {
    device: Device,
    context: Context,
    program: Program,
    queues: HashMap<String, cl_command_queue>,
    queue: cl_command_queue,
    buffers: HashMap<String, (cl_mem, usize)>,
    gate: cl_event,
}

fn main() {
    let [file, options, script] = &Vec::from_iter(std::env::args().skip(1))[..] else {
        panic!("give a file, its options and a script");
    };
    let device = Device::all().unwrap().pop().unwrap();
    let context = Context::new(&device).unwrap();
    let program =
        Program::build(&context, &std::fs::read_to_string(file).unwrap(), options).unwrap();
    let (queues, buffers) = Default::default();
    let mut stage =
        Stage { device, context, program, queues, queue: null_mut(), buffers, gate: null_mut() };
    for step in format!("queue 0; {script}; finish").split(';') {
        unsafe { stage.take(&Vec::from_iter(step.split_whitespace())) };
    }
}

fn number(text: &str) -> usize {
    text.parse().unwrap()
}

fn format() -> cl_image_format {
    cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_FLOAT }
}

impl Stage {
    unsafe fn take(&mut self, step: &[&str]) {
        let (context, device, queue) =
            (self.context.raw_handle(), self.device.raw_handle(), self.queue);
        unsafe {
            match *step {
                [] => {}
                ["buffer", name, count, ref kind @ ..] => {
                    let mut numbers = Vec::from_iter(0..number(count) as i32);
                    let (flags, host) = match kind {
                        ["unwritten"] => (0, null_mut()),
                        ["read_only"] => {
                            (CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, numbers.as_mut_ptr())
                        }
                        ["write_only"] => {
                            (CL_MEM_WRITE_ONLY | CL_MEM_COPY_HOST_PTR, numbers.as_mut_ptr())
                        }
                        _ => (CL_MEM_COPY_HOST_PTR, numbers.as_mut_ptr()),
                    };
                    let buffer = made(|status| {
                        clCreateBuffer(context, flags, 4 * numbers.len(), host.cast(), status)
                    });
                    self.buffers.insert(name.into(), (buffer, numbers.len()));
                }
                ["part", name, parent, from, count] => {
                    let (region, parent) =
                        ([from, count].map(|it| 4 * number(it)), self.buffers[parent].0);
                    let (way, region) = (CL_BUFFER_CREATE_TYPE_REGION, region.as_ptr().cast());
                    let part = made(|status| clCreateSubBuffer(parent, 0, way, region, status));
                    self.buffers.insert(name.into(), (part, number(count)));
                }
                ["image", name, width, height] => {
                    self.buffers
                        .insert(name.into(), (self.image(number(width), number(height)), 0));
                }
                ["write", name, from, count] => {
                    let (buffer, zeros) = (self.buffers[name].0, vec![0u8; 4 * number(count)]);
                    let (from, host) = (4 * number(from), zeros.as_ptr().cast());
                    check(clEnqueueWriteBuffer(
                        queue,
                        buffer,
                        1,
                        from,
                        zeros.len(),
                        host,
                        0,
                        null(),
                        null_mut(),
                    ));
                }
                ["print", name] => {
                    let (buffer, count) = self.buffers[name];
                    let mut numbers = vec![0i32; count];
                    let host = numbers.as_mut_ptr().cast();
                    check(clEnqueueReadBuffer(
                        queue,
                        buffer,
                        1,
                        0,
                        4 * count,
                        host,
                        0,
                        null(),
                        null_mut(),
                    ));
                    println!("{name} {numbers:?}");
                }
                ["queue", name] => {
                    let create = || made(|status| clCreateCommandQueue(context, device, 0, status));
                    self.queue = *self.queues.entry(name.into()).or_insert_with(create);
                }
                ["for", seconds, ref step @ ..] => {
                    let start = std::time::Instant::now();
                    while start.elapsed().as_secs() < number(seconds) as u64 {
                        self.take(step);
                    }
                }
                ["gate"] => {
                    self.gate = made(|status| clCreateUserEvent(context, status));
                    check(clEnqueueBarrierWithWaitList(queue, 1, &self.gate, null_mut()));
                }
                ["hold-all"] => {
                    self.take(&["gate"]);
                    self.program.kernel_names().unwrap().iter().for_each(|name| self.hold(name));
                    libc::_exit(0);
                }
                ["open"] => check(clSetUserEventStatus(self.gate, CL_COMPLETE)),
                ["fail"] => {
                    check(clSetUserEventStatus(self.gate, -77));
                    clFinish(queue);
                    std::process::exit(0);
                }
                ["let-go"] => {
                    self.context = Context::new(&self.device).unwrap();
                    self.program =
                        Program::build(&self.context, "kernel void idle() {}", "").unwrap();
                    let references = Context::retain_raw(context).unwrap().reference_count();
                    println!("references: {}", references.unwrap());
                }
                ["finish"] => check(clFinish(queue)),
                ["launch", kernel, global, local, ref arguments @ ..] => {
                    self.launch(kernel, [global, local], arguments)
                }
                ["task", kernel, ref arguments @ ..] => {
                    let kernel = self.kernel(kernel, arguments);
                    check(clEnqueueTask(queue, kernel.raw_handle(), 0, null(), null_mut()));
                }
                _ => panic!("no step is written {step:?}"),
            }
        }
    }

    unsafe fn image(&self, width: usize, height: usize) -> cl_mem {
        let context = self.context.raw_handle();
        unsafe {
            made(|it| clCreateImage2D(context, 0, &mut format(), width, height, 0, null_mut(), it))
        }
    }

    /// Launches one group with the first arguments that the driver takes. This needs `-cl-kernel-arg-info`.
    unsafe fn hold(&self, name: &str) {
        let (owned, context) = (self.program.kernel(name).unwrap(), self.context.raw_handle());
        let (kernel, zeros) = (owned.raw_handle(), [0u8; 4096]);
        unsafe {
            for (argument, index) in owned.args().zip(0..) {
                let takes = |size, value| clSetKernelArg(kernel, index, size, value) == CL_SUCCESS;
                let object = match argument.arg_type_name().unwrap().as_str() {
                    "sampler_t" => made(|it| {
                        clCreateSampler(context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, it)
                    }),
                    "image3d_t" => made(|it| {
                        clCreateImage3D(context, 0, &mut format(), 2, 2, 2, 0, 0, null_mut(), it)
                    }),
                    "image2d_t" => self.image(2, 2),
                    _ if (1..=zeros.len()).any(|size| takes(size, zeros.as_ptr().cast()))
                        || takes(4, null()) =>
                    {
                        continue;
                    }
                    other => panic!("{name} takes a {other}"),
                };
                assert!(takes(size_of::<cl_mem>(), from_ref(&object).cast()));
            }
            let (mut sizes, device) = ([0usize; 3], self.device.raw_handle());
            let (query, place) = (CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizes.as_mut_ptr().cast());
            check(clGetKernelWorkGroupInfo(
                kernel,
                device,
                query,
                size_of_val(&sizes),
                place,
                null_mut(),
            ));
            let sizes = sizes.map(|size| size.max(1));
            let (queue, sizes) = (self.queue, sizes.as_ptr());
            check(clEnqueueNDRangeKernel(
                queue,
                kernel,
                3,
                null(),
                sizes,
                sizes,
                0,
                null(),
                null_mut(),
            ));
        }
    }

    unsafe fn kernel(&self, name: &str, arguments: &[&str]) -> Kernel {
        let owned = self.program.kernel(name).unwrap();
        let kernel = owned.raw_handle();
        unsafe {
            for (argument, index) in arguments.iter().zip(0..) {
                let set = |size, value| check(clSetKernelArg(kernel, index, size, value));
                match (self.buffers.get(*argument), argument.split_once(':')) {
                    (Some((buffer, _)), _) => set(size_of::<cl_mem>(), from_ref(buffer).cast()),
                    (_, Some(("local", bytes))) => set(number(bytes), null()),
                    (_, Some((_, float))) => {
                        set(4, from_ref(&float.parse::<f32>().unwrap()).cast())
                    }
                    _ if *argument == "null" => set(size_of::<cl_mem>(), null()),
                    _ => set(4, from_ref(&argument.parse::<i32>().unwrap()).cast()),
                }
            }
        }
        owned
    }

    /// Each size has commas between its dimensions.
    unsafe fn launch(&self, name: &str, sizes: [&str; 2], arguments: &[&str]) {
        let [global, local] = sizes.map(|size| Vec::from_iter(size.split(',').map(number)));
        unsafe {
            let kernel = self.kernel(name, arguments);
            let (kernel, dimensions) = (kernel.raw_handle(), global.len() as u32);
            let (queue, global, local) = (self.queue, global.as_ptr(), local.as_ptr());
            check(clEnqueueNDRangeKernel(
                queue,
                kernel,
                dimensions,
                null(),
                global,
                local,
                0,
                null(),
                null_mut(),
            ));
        }
    }
}
