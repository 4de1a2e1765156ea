//! The programs that a newcomer writes, beside the same in opencl3's plain calls on ordinary memory.

// Each work-item uses its own element of two buffers that are as long as the launch.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::ptr::null_mut;

use cl_runtime::types::DeviceType;
use cl_runtime::{Buffer, Context, Device, Kernel, Program, Queue, RawHandle};
use opencl3::kernel::ExecuteKernel;
use opencl3::memory::CL_MEM_READ_WRITE;
use opencl3::types::CL_BLOCKING;

use crate::table::{Contender, compare};

const SOURCE: &str = "kernel void next(global const float* x, global float* y) {
    y[get_global_id(0)] = x[get_global_id(0)] + 1;
}";

const SIZES: [(&str, usize); 5] = [
    ("4 KiB", 4 << 10),
    ("1 MiB", 1 << 20),
    ("8 MiB", 8 << 20),
    ("32 MiB", 32 << 20),
    ("256 MiB", 256 << 20),
];

/// The target for each size, on a GPU and on a CPU. Zero stands for none.
type Targets = [[f64; 5]; 2];

const ROUND_TRIP: Targets = [[1.0, 0.7, 0.5, 0.25, 0.125], [1.1, 1.1, 1.1, 0.3, 0.3]];
const TRANSFER: Targets = [[1.05, 1.0, 0.6, 0.4, 0.3], [0.0; 5]];
const TEN_LAUNCHES: Targets = [[1.0, 0.6, 0.3, 0.5, 0.8], [0.0, 0.0, 0.0, 0.5, 0.5]];

/// What both bindings can do.
trait Binding {
    type Buffer;

    fn upload(&self, data: &[f32]) -> Self::Buffer;
    /// Launches into a new buffer.
    fn step(&self, from: &Self::Buffer, len: usize) -> Self::Buffer;
    fn download(&self, buffer: &Self::Buffer, len: usize) -> Vec<f32>;
    fn write(&self, buffer: &mut Self::Buffer, data: &[f32]);
    fn read(&self, buffer: &Self::Buffer, data: &mut [f32]);
    fn finish(&self);

    fn round_trip(&self, data: &[f32]) -> Vec<f32> {
        let input = self.upload(data);
        self.download(&self.step(&input, data.len()), data.len())
    }

    fn ten_steps(&self, first: &Self::Buffer, len: usize) -> Self::Buffer {
        let last = (1..10).fold(self.step(first, len), |before, _| self.step(&before, len));
        self.finish();
        last
    }
}

struct Ours(Queue, Kernel);

impl Binding for Ours {
    type Buffer = Buffer<f32>;

    fn upload(&self, data: &[f32]) -> Buffer<f32> {
        Buffer::from_slice(self.0.context(), data).unwrap()
    }

    fn step(&self, from: &Buffer<f32>, len: usize) -> Buffer<f32> {
        let into = Buffer::zeroed(self.0.context(), len).unwrap();
        unsafe { self.0.launch(&self.1, len, (from, &into)) }.enqueue().unwrap();
        into
    }

    fn download(&self, buffer: &Buffer<f32>, _: usize) -> Vec<f32> {
        self.0.read_to_vec(buffer).unwrap()
    }

    fn write(&self, buffer: &mut Buffer<f32>, data: &[f32]) {
        self.0.write(&*buffer, data).wait().unwrap();
    }

    fn read(&self, buffer: &Buffer<f32>, data: &mut [f32]) {
        self.0.read(buffer, data).wait().unwrap();
    }

    fn finish(&self) {
        self.0.finish().unwrap();
    }
}

/// This side creates its buffers without contents, so it pays for no zeros.
struct Opencl3 {
    kernel: opencl3::kernel::Kernel,
    queue: opencl3::command_queue::CommandQueue,
    context: opencl3::context::Context,
}

impl Opencl3 {
    fn new(device: &Device) -> Self {
        let device = opencl3::device::Device::new(device.raw_handle());
        let context = opencl3::context::Context::from_device(&device).unwrap();
        let program = opencl3::program::Program::create_and_build_from_source(&context, SOURCE, "");
        let kernel = opencl3::kernel::create_program_kernels(&program.unwrap()).unwrap().remove(0);
        let queue = opencl3::command_queue::CommandQueue::create_default(&context, 0).unwrap();
        Self { kernel, queue, context }
    }

    fn create(&self, len: usize) -> opencl3::memory::Buffer<f32> {
        unsafe {
            opencl3::memory::Buffer::create(&self.context, CL_MEM_READ_WRITE, len, null_mut())
        }
        .unwrap()
    }
}

impl Binding for Opencl3 {
    type Buffer = opencl3::memory::Buffer<f32>;

    fn upload(&self, data: &[f32]) -> Self::Buffer {
        let mut buffer = self.create(data.len());
        self.write(&mut buffer, data);
        buffer
    }

    fn step(&self, from: &Self::Buffer, len: usize) -> Self::Buffer {
        let (into, mut launch) = (self.create(len), ExecuteKernel::new(&self.kernel));
        unsafe {
            launch
                .set_arg(from)
                .set_arg(&into)
                .set_global_work_size(len)
                .enqueue_nd_range(&self.queue)
        }
        .unwrap();
        into
    }

    fn download(&self, buffer: &Self::Buffer, len: usize) -> Vec<f32> {
        let mut data = vec![0.0; len];
        self.read(buffer, &mut data);
        data
    }

    fn write(&self, buffer: &mut Self::Buffer, data: &[f32]) {
        unsafe { self.queue.enqueue_write_buffer(buffer, CL_BLOCKING, 0, data, &[]) }.unwrap();
    }

    fn read(&self, buffer: &Self::Buffer, data: &mut [f32]) {
        unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, data, &[]) }.unwrap();
    }

    fn finish(&self) {
        self.queue.finish().unwrap();
    }
}

type Work<'a> = Box<dyn FnMut() + 'a>;

/// A closure for each row, once the binding has been seen to give the right numbers.
fn works<'a>(binding: &'a impl Binding, data: &'a [f32]) -> [Work<'a>; 4] {
    let (len, is_plus) =
        (data.len(), |result: Vec<f32>, steps| data.iter().map(|it| it + steps).eq(result));
    let [mut target, source, first] = [(); 3].map(|()| binding.upload(data));
    assert!(is_plus(binding.round_trip(data), 1.0));
    assert!(is_plus(binding.download(&binding.ten_steps(&first, len), len), 10.0));
    let mut host = data.to_vec();
    [
        Box::new(move || drop(std::hint::black_box(binding.round_trip(data)))),
        Box::new(move || binding.write(&mut target, data)),
        Box::new(move || binding.read(&source, &mut host)),
        Box::new(move || drop(binding.ten_steps(&first, len))),
    ]
}

pub fn run() {
    let device = Device::best().unwrap();
    let context = Context::new(&device).unwrap();
    let kernel = Program::build(&context, SOURCE, "").unwrap().kernel("next").unwrap();
    let (ours, theirs) =
        (Ours(Queue::new(&context, &device).unwrap(), kernel), Opencl3::new(&device));
    let is_cpu = device.device_type().unwrap().contains(DeviceType::CPU);
    let rows = [
        ("Upload, launch, download", ROUND_TRIP),
        ("A write", TRANSFER),
        ("A read", TRANSFER),
        ("Ten launches into new buffers", TEN_LAUNCHES),
    ];
    for (index, (size, bytes)) in SIZES.into_iter().enumerate() {
        let data = Vec::from_iter((0..bytes / 4).map(|it| (it % 1000) as f32));
        let repeats = ((16 << 20) / bytes).clamp(1, 100) as u32;
        let rounds = if bytes > 32 << 20 { 5 } else { 21 };
        let pairs = works(&ours, &data).into_iter().zip(works(&theirs, &data));
        for ((title, targets), (ours, theirs)) in rows.into_iter().zip(pairs) {
            let target = [("opencl3", targets[usize::from(is_cpu)][index])];
            compare(
                &format!("{title}, {size}"),
                (rounds, repeats),
                if target[0].1 > 0.0 { &target } else { &[] },
                &mut [
                    Contender::repeating("cl-runtime", repeats, ours),
                    Contender::repeating("opencl3", repeats, theirs),
                ],
            );
        }
    }
}
