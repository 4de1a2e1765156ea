//! What a profiled launch costs beside events that are kept by hand.

// The handles are alive, and the kernel does nothing.
#![allow(clippy::undocumented_unsafe_blocks)]

use cl_property_tests::by_hand::{self, BATCH};
use cl_property_tests::memory::resident_bytes;
use cl_property_tests::raw::Raw;
use cl_runtime::profile::Settings;
use cl_runtime::types::DeviceType;
use cl_runtime::{Context, Device, Event, Kernel, Profiler, Program, Queue, RawHandle};

use crate::table::{AS_AT_ONE_MILLION, Contender, compare, print_figure};

const BATCHES: u32 = 5;

fn kernel_on(device: &Device) -> Kernel {
    let context = Context::new(device).unwrap();
    Program::build(&context, by_hand::SOURCE, "").unwrap().kernel("nothing").unwrap()
}

pub fn run() {
    let device = by_hand::device();
    let kernel = kernel_on(&device);
    let queue = || Queue::with_profiling(kernel.context(), &device).unwrap();
    by_hand::start_idle_thread();
    every_launch([queue(), queue()], &kernel);
    sampled(&device, [Queue::new(kernel.context(), &device).unwrap(), queue()], &kernel);
}

fn batch(queue: &Queue, kernel: &Kernel) {
    (0..BATCH).for_each(|_| unsafe { queue.launch(kernel, 1, ()) }.enqueue().unwrap());
    queue.finish().unwrap();
}

fn attached(queue: &Queue, settings: Settings) -> Profiler {
    let profiler = Profiler::with_settings(settings);
    profiler.attach(queue).unwrap();
    profiler
}

fn every_launch([plain, profiled]: [Queue; 2], kernel: &Kernel) {
    let (raw, profiler) = (Raw::load(), attached(&profiled, Settings::default()));
    let with_our_events = || {
        let launch = |_| unsafe { plain.launch(kernel, 1, ()) }.event().unwrap();
        let events: Vec<Event> = (0..BATCH).map(launch).collect();
        plain.finish().unwrap();
        events.iter().map(|event| unsafe { by_hand::timestamps(&raw, event.raw_handle()) }).max()
    };
    compare(
        "Profiled launch",
        (41, BATCHES * BATCH),
        &[("events by hand, cl-runtime", 1.1), ("events by hand, raw FFI", 1.1)],
        &mut [
            Contender::repeating("the profiler", BATCHES, || batch(&profiled, kernel)),
            Contender::repeating("events by hand, raw FFI", BATCHES, || unsafe {
                by_hand::timed_batch(&raw, plain.raw_handle(), kernel.raw_handle())
            }),
            Contender::repeating("events by hand, cl-runtime", BATCHES, with_our_events),
        ],
    );
    let row = &profiler.finish().unwrap().commands[0];
    assert_eq!(row.times.timed, row.count);
}

fn sampled(device: &Device, [plain, profiled]: [Queue; 2], kernel: &Kernel) {
    let (raw, _profiler) = (Raw::load(), attached(&profiled, Settings::default().sample(100)));
    let is_gpu = device.device_type().unwrap().contains(DeviceType::GPU);
    let (raw_queue, raw_kernel) = (plain.raw_handle(), kernel.raw_handle());
    compare(
        "Profiled launch, one in 100 timed",
        (21, BATCHES * BATCH),
        if is_gpu { &[("unprofiled, raw FFI", 1.1)] } else { &[] },
        &mut [
            Contender::repeating("the profiler", BATCHES, || batch(&profiled, kernel)),
            Contender::repeating("unprofiled, raw FFI", BATCHES, || unsafe {
                by_hand::plain_batch(&raw, raw_queue, raw_kernel)
            }),
        ],
    );
}

pub fn memory() {
    let device = by_hand::device();
    let kernel = kernel_on(&device);
    let queue = Queue::with_profiling(kernel.context(), &device).unwrap();
    batch(&queue, &kernel);
    let (before, profiler) = (resident_bytes(), attached(&queue, Settings::default()));
    (0..10_000_000 / BATCH).for_each(|_| batch(&queue, &kernel));
    let profile = profiler.snapshot();
    let added = resident_bytes().saturating_sub(before) as f64 / 1e6;
    assert_eq!(profile.commands[0].times.timed, 10_000_000);
    print_figure("Profiler's memory, ten million launches", added, " MB", 32.0);

    let new_queue = Queue::with_profiling(kernel.context(), &device).unwrap();
    let _new_profiler = attached(&new_queue, Settings::default());
    compare(
        "A profiled launch after those",
        (1_000_000 / (BATCHES * BATCH) as usize, BATCHES * BATCH),
        &[("one of the first million", AS_AT_ONE_MILLION)],
        &mut [
            Contender::repeating("the profiler", BATCHES, || batch(&queue, &kernel)),
            Contender::repeating("one of the first million", BATCHES, || {
                batch(&new_queue, &kernel)
            }),
        ],
    );
}
