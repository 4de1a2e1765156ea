use std::any::Any;
use std::time::{Duration, Instant};

use cl_property_tests::memory::resident_bytes;
use cl_runtime::types::{AddressingMode, FilterMode};
use cl_runtime::{Context, Image, Program, Queue, Sampler, UserEvent};

use crate::faults::*;
use crate::images::RGBA8;
use crate::rig::*;

const MOST_GROWTH: usize = 8 << 20;

/// For some drivers the runtime keeps a dropped object for 250 ms, and looks at those every 250 ms.
const LONGEST_AGING: Duration = Duration::from_millis(750);

/// Runs `batch` a hundred times, after five to warm up.
fn assert_flat<T: PartialEq + std::fmt::Debug>(
    references: impl Fn() -> T,
    mut batch: impl FnMut(),
) {
    let settled = || {
        std::thread::sleep(LONGEST_AGING);
        (references(), resident_bytes())
    };
    (0..5).for_each(|_| batch());
    let before = settled();
    (0..100).for_each(|_| batch());
    let after = settled();
    assert_eq!(after.0, before.0);
    assert!(after.1 < before.1 + MOST_GROWTH, "memory grew from {} to {}", before.1, after.1);
}

#[test]
fn a_million_launches_leave_references_and_memory_flat() {
    on_each_device(|rig| {
        let (kernel, x) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[0]));
        let references =
            || [x.reference_count(), kernel.reference_count(), rig.queue.reference_count()];
        let pairs = if SLOW_LAUNCHES.rules_out(&rig.device) { 5 } else { 250 };
        assert_flat(references, || {
            for _ in 0..20 {
                for _ in 0..pairs {
                    unsafe { rig.queue.launch(&kernel, 1, (&x,)) }.enqueue().unwrap();
                    unsafe { rig.queue.launch(&kernel, 1, (&x,)) }.event().unwrap();
                }
                rig.queue.finish().unwrap();
            }
        });
        assert_eq!(rig.contents(&x), [105 * 20 * 2 * pairs]);
    });
}

#[test]
fn a_hundred_thousand_objects_leave_references_and_memory_flat() {
    on_each_device(|rig| {
        let program = Program::build(&rig.context, INCREMENT, "").unwrap();
        let batch = || {
            for _ in 0..200 {
                let buffer = rig.buffer(&[0; 256]);
                drop((buffer.sub_buffer(..8).unwrap(), program.kernel("increment").unwrap()));
                UserEvent::new(&rig.context).unwrap().complete().unwrap();
                drop(Image::<u32>::zeroed(&rig.context, RGBA8, [4, 4]));
                drop(Sampler::new(&rig.context, AddressingMode::NONE, FilterMode::NEAREST));
            }
            drop(rig.new_queue());
        };
        // The heap grows until the first objects have aged.
        let began = Instant::now();
        while began.elapsed() < LONGEST_AGING {
            batch();
        }
        assert_flat(|| [rig.context.reference_count(), program.reference_count()], batch);
    });
}

#[test]
fn objects_can_be_dropped_in_any_order() {
    on_each_device(|rig| {
        // Each object goes first once and last once, forwards and backwards.
        for (turn, backwards) in (0..8).flat_map(|turn| [(turn, false), (turn, true)]) {
            let context = Context::new(&rig.device).unwrap();
            let queue = Queue::new(&context, &rig.device).unwrap();
            let program = Program::build(&context, INCREMENT, "").unwrap();
            let kernel = program.kernel("increment").unwrap();
            let parent = cl_runtime::Buffer::from_slice(&context, &[turn; 4096]).unwrap();
            let part = parent.sub_buffer(..1024).unwrap();
            let event = unsafe { queue.launch(&kernel, 1024, (&part,)) }.event().unwrap();
            let [first, second] =
                [(); 2].map(|()| queue.read(&part, vec![0; 1024]).start().unwrap());

            let mut objects: [Box<dyn Any>; 8] = [
                Box::new(context),
                Box::new(queue),
                Box::new(program),
                Box::new(kernel),
                Box::new(parent),
                Box::new(part),
                Box::new(event),
                Box::new(first),
            ];
            objects.rotate_left(turn as usize);
            if backwards {
                objects.reverse();
            }
            drop(objects);
            assert_eq!(second.wait().unwrap(), [turn + 1; 1024]);
        }
    });
}
