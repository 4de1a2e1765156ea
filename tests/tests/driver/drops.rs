//! No drop but a context's last waits for the device, and nor does `zeroed`. What follows either still
//! sees the right bytes.

use std::any::Any;
use std::sync::OnceLock;

use cl_property_tests::memory::resident_bytes;
use cl_runtime::types::{AddressingMode, FilterMode};
use cl_runtime::{Buffer, Event, Image, Kernel, Pinned, Program, Queue};
use cl_runtime::{RawHandle, Sampler, Svm, WorkSize, kind};

use crate::faults::*;
use crate::images::RGBA8;
use crate::rig::*;

const MIB: usize = 1 << 20;

const SOURCE: &str = "
kernel void spin(global volatile uint* x) { for (uint i = 0; i < 50000; i++) x[1] += 1; }
kernel void look(read_only image2d_t from, sampler_t sampler, global uint* x) {
    *x = read_imageui(from, sampler, (int2)(0, 0)).x;
}";

/// Keeps all of a device's cores busy.
pub struct Load<'a> {
    kernel: &'a Kernel,
    groups: usize,
    running: OnceLock<Event>,
}

impl Load<'_> {
    pub fn start(&self, queue: &Queue, counter: &Buffer<u32>) {
        let size = WorkSize::new(self.groups).local(1);
        unsafe { queue.launch(self.kernel, size, (counter,)) }.enqueue().unwrap();
        // An event keeps its queue alive, so this one is of another queue.
        let (launched, watcher) =
            (queue.marker().event(), Queue::new(queue.context(), queue.device()));
        let end = watcher.unwrap().marker().after(&launched.unwrap()).event().unwrap();
        end.queue().unwrap().flush().unwrap();
        self.running.get_or_init(|| end);
    }
}

/// Asserts that `work`, which starts the load, can return before the load has ended. The load grows
/// until it has, so a slow machine makes the test longer and never fails it.
#[track_caller]
pub fn assert_does_not_wait(rig: &Rig, work: impl Fn(&Load<'_>)) {
    let kernel = &rig.kernel(SOURCE.split_once("kernel void look").unwrap().0, "spin");
    let has_returned_early = |groups| {
        let (load, began) =
            (Load { kernel, groups, running: OnceLock::new() }, std::time::Instant::now());
        work(&load);
        let (end, returned) = (load.running.get().unwrap(), began.elapsed());
        end.wait().unwrap();
        // A marker behind the load may end a moment after a call that has waited for the load.
        (returned < began.elapsed() / 4, began.elapsed().as_secs() >= 4)
    };
    let mut tries = (3..14).map(|step| has_returned_early(1 << (2 * step)));
    assert!(tries.find(|(is_early, is_long)| *is_early || *is_long).is_some_and(|it| it.0));
}

#[test]
fn a_started_transfer_or_map_is_dropped_without_waiting() {
    on_each_device_without(&[LAUNCHES_BLOCK], |rig| {
        let (counter, data) = (rig.buffer(&[0u32; 2]), rig.buffer(&[0u32; 2]));
        assert_does_not_wait(rig, |load| {
            let guard = rig.queue.map_mut(&data).wait().unwrap();
            load.start(&rig.queue, &counter);
            drop(guard);
            let reads = [(); 2].map(|()| rig.queue.read(&counter, vec![0; 2]).start().unwrap());
            drop(reads.map(IntoFuture::into_future));
            drop(rig.queue.write(&data, vec![1, 2]).start().unwrap());
            drop(rig.queue.map(&data).start().unwrap());
        });
        assert_eq!(rig.contents(&data), [1, 2]);
    });
}

#[test]
fn every_object_but_the_context_is_dropped_without_waiting() {
    on_each_device_without(&[LAUNCHES_BLOCK], |rig| {
        let (context, unrelated) = (&rig.context, rig.buffer(&[0u32]));
        let program = || Program::build(context, SOURCE, "").unwrap();
        let prepare = || {
            let (counter, queue) = (rig.buffer(&[0u32; 2]), rig.new_queue());
            let sampler = Sampler::new(context, AddressingMode::NONE, FilterMode::NEAREST).unwrap();
            let (image, kernel) =
                (Image::<u32>::zeroed(context, RGBA8, [4, 4]), program().kernel("look"));
            let (image, kernel) = (image.unwrap(), kernel.unwrap());
            unsafe { queue.launch(&kernel, 1, (&image, &sampler, &counter)) }.wait().unwrap();
            let shared = Svm::<u8>::zeroed(context, 64).ok();
            shared.iter().for_each(|it| queue.fill(it, 1).wait().unwrap());
            let pinned = Pinned::<u8>::zeroed(&queue, 64).unwrap();
            (counter, queue, Box::new((sampler, image, kernel, shared, pinned)) as Box<dyn Any>)
        };
        let ready = std::cell::RefCell::new(Vec::from_iter((0..11).map(|_| prepare())));
        assert_does_not_wait(rig, |load| {
            let (counter, queue, others) = ready.borrow_mut().pop().unwrap();
            load.start(&queue, &counter);
            drop((others, counter, queue));
            // A release that blocks on another thread would keep this call out of NVIDIA's driver.
            settled(|| rig.queue.fill(&unrelated, 1).enqueue().unwrap());
        });
    });
}

#[test]
fn zeroed_memory_is_made_without_waiting_for_a_kernel() {
    on_each_device_without(&[LAUNCHES_BLOCK], |rig| {
        let (context, counter) = (&rig.context, rig.buffer(&[0u32; 2]));
        assert_does_not_wait(rig, |load| {
            load.start(&rig.queue, &counter);
            for size in [4, MIB] {
                drop(Buffer::<u8>::zeroed(context, size).unwrap());
                drop(Image::<u32>::zeroed(context, RGBA8, [size.isqrt(); 2]).unwrap());
                drop(Image::<u32>::zeroed(context, RGBA8, [size.isqrt() / 2, 64, 4]).unwrap());
                drop(Pinned::<u8>::zeroed(&rig.queue, size).unwrap());
                drop(Svm::<u8>::zeroed(context, size));
            }
        });
    });
}

#[test]
fn zeroed_memory_is_zero_for_its_first_user_of_any_kind() {
    const LEN: usize = 4 * MIB;
    on_each_device(|rig| {
        let (queue, spoilt) = (&rig.queue, vec![-1i32; LEN]);
        let new = || {
            // The new buffer is likely to get these bytes' place.
            assert_eq!(queue.read_to_vec(rig.buffer(&spoilt).slice(..1)).unwrap(), [-1]);
            Buffer::<i32>::zeroed(&rig.context, LEN).unwrap()
        };
        let tail = |buffer: &Buffer<i32>| buffer.sub_buffer(LEN - 1024..).unwrap();
        assert_eq!(rig.contents(&tail(&new())), [0; 1024]);
        assert_eq!(queue.map(new().slice(LEN - 2..)).wait().unwrap()[..], [0; 2]);

        let (kernel, counted) = (rig.kernel(INCREMENT, "increment"), tail(&new()));
        unsafe { queue.launch(&kernel, 1024, (&counted,)) }.enqueue().unwrap();
        assert_eq!(settled(|| rig.contents(&counted)), [1; 1024]);

        let theirs =
            unsafe { Buffer::<i32>::retain_raw(RawHandle::<kind::Mem>::raw_handle(&new())) };
        assert_eq!(queue.read_to_vec(theirs.unwrap().slice(LEN - 2..)).unwrap(), [0; 2]);
    });
}

#[test]
fn a_command_follows_those_of_a_dropped_queue_and_a_dropped_transfer() {
    on_each_device(|rig| {
        let (kernel, data) = (rig.slow_kernel(), rig.buffer(&[0u32; 2]));
        kernel.write(&rig.new_queue(), &data, 1, LONG);
        assert_eq!(rig.contents(&data)[0], 1);

        let queue = rig.new_queue();
        kernel.write(&queue, &rig.buffer(&[0; 2]), 0, LONG);
        drop(queue.write(&data, vec![2, 2]).start().unwrap());
        assert_eq!(rig.contents(&data), [2, 2]);

        kernel.write(&queue, &data, 3, LONG);
        drop(queue.read(&data, vec![0, 0]).start().unwrap());
        assert_eq!(rig.contents(&data)[0], 3);
    });
}

#[test]
fn another_binding_sees_the_writes_of_a_dropped_guard() {
    on_each_device(|rig| {
        for is_lent_first in [false, true] {
            let (kernel, data, queue) = (rig.slow_kernel(), rig.buffer(&[0]), rig.new_queue());
            let lend =
                || unsafe { Buffer::<i32>::retain_raw(RawHandle::<kind::Mem>::raw_handle(&data)) };
            let early = is_lent_first.then(lend);
            let mut guard = queue.map_mut(&data).wait().unwrap();
            guard[0] = 7;
            kernel.write(&queue, &rig.buffer(&[0; 2]), 0, LONG);
            drop(guard);
            let theirs = early.unwrap_or_else(lend).unwrap();
            assert_eq!((theirs.map_count(), rig.contents(&theirs)), (Ok(0), vec![7]));
        }
    });
}

#[cfg(unix)]
#[test]
fn a_process_outlasts_the_commands_of_a_dropped_queue_whose_context_is_never_dropped() {
    use cl_property_tests::programs::{command, stdout_of};
    use cl_runtime::Context;

    const NAME: &str =
        "drops::a_process_outlasts_the_commands_of_a_dropped_queue_whose_context_is_never_dropped";
    static CONTEXT: OnceLock<Context> = OnceLock::new();
    let Ok(index) = std::env::var("DEVICE") else {
        return on_each_device_in_a_child(&[OPENCL_1_1], |index| {
            let mut child = command(std::env::current_exe().unwrap());
            let printed = stdout_of(child.args(["--exact", NAME]).env("DEVICE", index));
            assert!(printed.contains("the kernel has ended"), "{printed}");
        });
    };
    let rig = Rig::new(crate::devices().remove(index.parse().unwrap()));
    CONTEXT.get_or_init(|| rig.context.clone());
    let last =
        rig.kernel(r#"kernel void say(int n) { printf("the kernel has ended %d\n", n); }"#, "say");
    rig.slow_kernel().write(&rig.queue, &rig.buffer(&[0; 2]), 0, LONG);
    unsafe { rig.queue.launch(&last, 1, (1,)) }.enqueue().unwrap();
}

#[test]
fn zeroed_memory_that_is_dropped_unused_does_not_pile_up() {
    on_each_device(|rig| {
        let before = resident_bytes();
        for _ in 0..1000 {
            drop(Buffer::<u8>::zeroed(&rig.context, MIB).unwrap());
            drop(Svm::<u8>::zeroed(&rig.context, MIB));
            assert!(resident_bytes() < before + 400 * MIB);
        }
        // The fill of this buffer is behind all the others.
        assert_eq!(rig.contents(&Buffer::<u8>::zeroed(&rig.context, MIB).unwrap())[0], 0);
        assert!(resident_bytes() < before + 400 * MIB);
    });
}
