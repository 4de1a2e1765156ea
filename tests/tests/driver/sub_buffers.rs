//! Sub-buffers that overlap, and that come and go while commands run.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use cl_runtime::types::MemFlags;
use cl_runtime::{Buffer, UserEvent};

use crate::bad_driver::{count_of_layer, with_fault};
use crate::drops::assert_does_not_wait;
use crate::faults::*;
use crate::rig::*;

/// Every driver accepts a sub-buffer that starts at a multiple of this many elements.
const STEP: usize = 1024;
const STEPS: usize = 16;

/// Increments random windows of a buffer of zeros, drops them in a random order, and checks the sums.
/// `before_launch` is called once for each window.
fn count_in_windows(rig: &Rig, whole: &Buffer<i32>, seed: u64, mut before_launch: impl FnMut()) {
    let kernel = rig.kernel(INCREMENT, "increment");
    let (mut random, mut windows) = (fastrand::Rng::with_seed(seed), Vec::new());
    let mut expected = [0; STEPS];
    for _ in 0..40 {
        let start = random.usize(..STEPS);
        let steps = start..random.usize(start + 1..=STEPS);
        let window = whole.sub_buffer(steps.start * STEP..steps.end * STEP).unwrap();
        before_launch();
        unsafe { rig.queue.launch(&kernel, window.len(), (&window,)) }.enqueue().unwrap();
        expected[steps].iter_mut().for_each(|count| *count += 1);
        windows.push(window);
        windows.retain(|_| random.u8(..4) > 0);
    }
    assert_eq!(sums(rig, whole), expected);
}

/// The first element of each step.
fn sums(rig: &Rig, whole: &Buffer<i32>) -> Vec<i32> {
    rig.contents(whole).into_iter().step_by(STEP).collect()
}

fn zeros() -> Vec<i32> {
    vec![0; STEPS * STEP]
}

#[test]
fn writes_outlive_their_sub_buffers_however_the_parent_was_made() {
    on_each_device(|rig| {
        let (context, kernel) = (&rig.context, rig.kernel(INCREMENT, "increment"));
        let parents = [
            Buffer::from_slice(context, &zeros()),
            Buffer::zeroed(context, STEPS * STEP),
            Buffer::zeroed(context, 64 * STEPS * STEP),
            Buffer::with_flags(context, &zeros(), MemFlags::COPY_HOST_PTR),
            Buffer::with_flags(context, &zeros(), MemFlags::ALLOC_HOST_PTR),
        ];
        for whole in parents.map(Result::unwrap) {
            for start in [1, 2] {
                let window = whole.sub_buffer(start * STEP..).unwrap();
                unsafe { rig.queue.launch(&kernel, window.len(), (&window,)) }.wait().unwrap();
            }
            assert_eq!(sums(rig, &whole)[..4], [0, 1, 2, 2]);
        }
    });
}

#[test]
fn sub_buffers_come_and_go_while_another_thread_flushes() {
    on_each_device_without(&[SIMULATES, THREADS_DEADLOCK], |rig| {
        thread::scope(|scope| {
            let counting = scope.spawn(|| {
                (0..8).for_each(|seed| count_in_windows(rig, &rig.buffer(&zeros()), seed, || ()));
            });
            while !counting.is_finished() {
                rig.queue.flush().unwrap();
                // NVIDIA queues each flush, and falls ever further behind a loop without a pause.
                thread::sleep(Duration::from_micros(10));
            }
        });
    });
}

#[test]
fn sub_buffers_come_and_go_while_another_thread_sets_gates() {
    on_each_device_without(&[LAUNCHES_BLOCK], |rig| {
        thread::scope(|scope| {
            let (gates, to_set) = mpsc::channel::<UserEvent>();
            scope.spawn(|| to_set.into_iter().for_each(|gate| gate.complete().unwrap()));
            let hold_queue = || {
                let gate = rig.gate();
                rig.queue.marker().after(&gate).enqueue().unwrap();
                gates.send(gate).unwrap();
            };
            (0..8).for_each(|seed| count_in_windows(rig, &rig.buffer(&zeros()), seed, hold_queue));
        });
    });
}

#[test]
fn making_a_sub_buffer_does_not_wait_for_commands_on_its_parent() {
    on_each_device_without(&[LAUNCHES_BLOCK], |rig| {
        assert_does_not_wait(rig, |load| {
            let whole = rig.buffer(&[0; STEPS * STEP]);
            load.start(&rig.queue, &whole);
            drop([whole.sub_buffer(..2 * STEP).unwrap(), whole.sub_buffer(STEP..).unwrap()]);
        });
    });
}

#[test]
fn the_rules_of_nvidias_driver_are_kept_and_nothing_is_left() {
    with_fault("sub-buffers", &[NEEDS_ITS_NAME], |rig| {
        let whole = rig.buffer(&zeros());
        count_in_windows(rig, &whole, 1, || ());
        until(|| count_of_layer("live_sub_buffers") == 0);
    });
}

#[test]
fn on_nvidia_the_sub_buffers_of_a_parent_without_a_first_command_last_as_long_as_it() {
    with_fault("sub-buffers", &[NEEDS_ITS_NAME], |rig| {
        let whole = Buffer::with_flags(&rig.context, &zeros(), MemFlags::COPY_HOST_PTR).unwrap();
        for start in [0, 2, 1, 2, 0] {
            whole.sub_buffer(start * STEP..).unwrap();
        }
        assert_eq!(count_of_layer("live_sub_buffers"), 3);
        drop(whole);
        until(|| count_of_layer("live_sub_buffers") == 0);
    });
}
