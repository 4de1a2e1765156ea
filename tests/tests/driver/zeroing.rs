//! New memory is zeroed just before its first command, or not at all.

use std::thread;

use cl_runtime::{Buffer, Image, RawHandle, kind};

use crate::bad_driver::{count_of_layer, with_fault};
use crate::faults::*;
use crate::images::RGBA8;
use crate::reuse::{LEN, reused};
use crate::rig::*;

#[test]
fn only_memory_that_something_could_see_is_filled() {
    with_fault("counted", &[OPENCL_1_1], |rig| {
        let fills_so_far = || count_of_layer("fills_so_far");
        let (queue, ones) = (&rig.queue, vec![1; LEN]);
        let fills = |first_use: &dyn Fn(&Buffer<u32>), last| {
            let (before, buffer) = (fills_so_far(), reused(rig));
            assert_eq!(fills_so_far(), before);
            first_use(&buffer);
            let fills = fills_so_far() - before;
            assert_eq!((rig.contents(&buffer)[LEN - 1], fills_so_far()), (last, before + fills));
            fills
        };
        assert_eq!(fills(&|it| _ = queue.write(it, &ones).wait().unwrap(), 1), 0);
        assert_eq!(fills(&|it| drop(queue.write(it, ones.clone()).start().unwrap()), 1), 0);
        assert_eq!(fills(&|it| queue.copy(&rig.buffer(&ones), it).enqueue().unwrap(), 1), 0);
        assert_eq!(fills(&|it| queue.fill(it, 1).enqueue().unwrap(), 1), 1);
        assert_eq!(
            fills(&|it| _ = queue.write(it.slice(..LEN - 1), &ones[1..]).wait().unwrap(), 0),
            1
        );
        assert_eq!(fills(&|it| _ = RawHandle::<kind::Mem>::raw_handle(it), 0), 1);
    });
}

#[test]
fn memory_stays_zero_if_a_gate_fails_its_first_write() {
    on_each_device_without(&[GATES_DEADLOCK, OPENCL_1_1], |rig| {
        let (buffer, gate, other) = (reused(rig), rig.gate(), rig.new_queue());
        let write = rig.queue.write(&buffer, vec![1; LEN]).after(&gate).start().unwrap();
        // The gate must not hold the fill, for which this read waits.
        assert_eq!(other.read_to_vec(buffer.slice(..2)).unwrap(), [0; 2]);
        gate.fail().unwrap();
        assert!(write.wait().is_err() && rig.contents(&buffer) == vec![0; LEN]);
    });
}

#[test]
fn threads_that_use_their_own_parts_first_are_not_overwritten_by_the_fill() {
    on_each_device_without(&[OPENCL_1_1], |rig| {
        for _ in 0..20 {
            let buffer = &reused(rig);
            thread::scope(|scope| {
                for index in 0..4 {
                    let (queue, part) = (rig.new_queue(), buffer.slice(2 * index..=2 * index));
                    scope.spawn(move || queue.write(part, [1]).wait().unwrap());
                }
            });
            assert_eq!(rig.contents(buffer)[..8], [1, 0, 1, 0, 1, 0, 1, 0]);
        }
    });
}

#[test]
fn a_part_that_is_dropped_unused_leaves_its_buffer_to_be_zeroed() {
    on_each_device_without(&[OPENCL_1_1], |rig| {
        let buffer = reused(rig);
        drop((
            buffer.sub_buffer(..16).unwrap(),
            rig.if_supported(Image::from_buffer(&buffer, RGBA8, 16)),
        ));
        assert!(rig.contents(&buffer) == vec![0; LEN]);
    });
}
