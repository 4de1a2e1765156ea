//! Drivers that we cannot run, as a layer imitates them from their source.

use std::thread;
use std::time::Duration;

use cl_runtime::{Buffer, Pinned, Status, Svm};

use crate::bad_driver::with_fault;
use crate::drops::assert_does_not_wait;
use crate::faults::*;
use crate::rig::*;

#[test]
fn a_command_behind_a_held_one_of_an_out_of_order_queue_counts_as_held() {
    with_fault("intel-gpu", &[NEEDS_ITS_NAME], |rig| {
        let Some(queue) = rig.out_of_order_queue() else { return };
        let (held, other) = (rig.buffer(&[0]), rig.buffer(&[0]));
        let mut guard = queue.map_mut(&other).wait().unwrap();
        let gate = rig.gate();
        queue.fill(&held, 1).after(&gate).enqueue().unwrap();
        guard[0] = 2;
        // An unmap that the runtime took to be free would hold this read until the gate is set.
        drop(guard);
        assert_eq!(rig.contents(&other), [2]);
        gate.complete().unwrap();
    });
}

#[test]
fn other_threads_go_on_while_the_driver_waits_inside_a_map_or_an_unmap() {
    with_fault("intel-gpu", &[NEEDS_ITS_NAME], |rig| {
        let (counter, mapped, other) = (rig.buffer(&[0u32; 2]), rig.buffer(&[0]), rig.buffer(&[0]));
        let (queue, mut maps) = (&rig.new_queue(), Vec::new());
        for is_unmap in [false, true] {
            let waiting = std::sync::Mutex::new(&mut maps);
            assert_does_not_wait(rig, |load| {
                waiting
                    .lock()
                    .unwrap()
                    .drain(..)
                    .for_each(|map: thread::JoinHandle<()>| map.join().unwrap());
                let guard = is_unmap.then(|| queue.map(&mapped).wait().unwrap());
                load.start(queue, &counter);
                let (queue, mapped) = (queue.clone(), mapped.clone());
                let map = move || drop(guard.unwrap_or_else(|| queue.map(&mapped).wait().unwrap()));
                waiting.lock().unwrap().push(thread::spawn(map));
                thread::sleep(Duration::from_millis(20));
                rig.queue.fill(&other, 1).enqueue().unwrap();
            });
        }
        maps.into_iter().for_each(|map| map.join().unwrap());
    });
}

/// rusticl runs the commands behind a failed one, as AMD's driver does.
#[test]
fn a_command_is_called_failed_only_if_it_has_not_run() {
    with_fault("amd", &[NEEDS_ITS_NAME], |rig| {
        let (data, gate) = (rig.buffer(&[0; 3]), rig.gate());
        let fill = |index: usize| rig.queue.fill(data.slice(index..=index), 1);
        let first = fill(0).after(&gate).event().unwrap();
        let (follower, dependent) =
            (fill(1).event().unwrap(), fill(2).after(&first).event().unwrap());
        gate.fail().unwrap();
        let have_run = [first, follower, dependent].map(|event| i32::from(event.wait().is_ok()));
        assert_eq!(rig.contents(&data), have_run);
        assert_eq!((have_run[0], have_run[2]), (0, 0));
    });
}

/// The caller's event is that of a marker there, and the driver goes on using the command's own.
#[test]
fn a_gate_may_fail_an_unmap_that_copies_nothing() {
    with_fault("unknown", &[NEEDS_ITS_NAME], |rig| {
        for _ in 0..20 {
            let Some(data) = rig.if_supported(Svm::<u32>::zeroed(&rig.context, 1)) else { return };
            let gate = rig.gate();
            let guard = rig.queue.map(&data).wait().unwrap();
            let unmap = rig.queue.unmap(guard).after(&gate).event().unwrap();
            gate.fail().unwrap();
            assert!(unmap.wait().is_err() && rig.queue.read_to_vec(&data) == Ok(vec![0]));
        }
    });
}

/// NVIDIA's driver does this now and then.
#[test]
fn the_failure_of_a_map_does_not_reach_a_later_read() {
    with_fault("lingering", &[NEEDS_ITS_NAME], |rig| {
        let (data, gate, queue) = (rig.buffer(&[5]), rig.gate(), rig.new_queue());
        let map = queue.map_mut(&data).after(&gate).start().unwrap();
        gate.fail().unwrap();
        assert!(map.wait().is_err());
        assert_eq!(rig.contents(&data), [5]);
    });
}

#[test]
fn threads_take_turns_to_enqueue_fills() {
    with_fault("racing-fills", &[NEEDS_ITS_NAME], |rig| {
        let buffers = [(); 4].map(|()| rig.buffer(&[0]));
        thread::scope(|scope| {
            for buffer in &buffers {
                scope.spawn(move || rig.queue.fill(buffer, 1).enqueue().unwrap());
            }
        });
        assert_eq!(buffers.map(|buffer| rig.contents(&buffer)[0]), [1; 4]);
    });
}

#[test]
fn an_allocation_waits_for_the_memory_that_a_drop_has_yet_to_release() {
    with_fault("full", &[NEEDS_ITS_NAME], |rig| {
        let (kernel, kept) = (rig.slow_kernel(), rig.buffer(&[0u32; 2]));
        for value in 0..5 {
            let data = rig.buffer(&[0u32; 2]);
            kernel.write(&rig.queue, &data, value, SHORT);
            rig.queue.copy(&data, &kept).enqueue().unwrap();
        }
        assert_eq!(rig.contents(&kept)[0], 4);
        let (_second, third) = (rig.buffer(&[0]), Buffer::from_slice(&rig.context, &[0]));
        assert_eq!(third.unwrap_err().status(), Some(Status::MEM_OBJECT_ALLOCATION_FAILURE));
    });
}

#[test]
fn a_gpus_pinned_memory_is_the_drivers_and_goes_back_to_it() {
    with_fault("full", &[NEEDS_ITS_NAME], |rig| {
        let data = rig.buffer(&[7u8; 64]);
        for _ in 0..5 {
            let pinned = Pinned::<u8>::zeroed(&rig.queue, 64).unwrap();
            assert!(Buffer::from_slice(&rig.context, &[0]).is_err());
            assert_eq!(rig.queue.read(&data, pinned).wait().unwrap()[..], [7; 64]);
        }
    });
}

#[test]
fn a_map_of_another_region_is_not_enqueued_before_the_last_unmap_has_ended() {
    with_fault("unknown", &[NEEDS_ITS_NAME], |rig| {
        let (data, gate) = (rig.buffer(&[1u32; 1 << 18]), rig.gate());
        let mut guard = rig.queue.map_mut(data.slice(..1 << 17)).wait().unwrap();
        guard[0] = 2;
        rig.queue.unmap(guard).after(&gate).enqueue().unwrap();
        assert_refused(rig.queue.map(&data).start(), &["unmap"]);
        rig.slow_kernel().write(&rig.queue, &rig.buffer(&[0; 2]), 0, LONG);
        let same = rig.queue.map(data.slice(..1 << 17)).start().unwrap();
        gate.complete().unwrap();
        drop(same);
        let all = rig.queue.map(&data).start().unwrap();
        assert_eq!(all.wait().unwrap()[..2], [2, 1]);
    });
}

#[test]
fn a_parameter_takes_a_buffer_after_shared_virtual_memory() {
    with_fault("sticky-svm", &[NEEDS_ITS_NAME], |rig| {
        let Some(shared) = rig.if_supported(Svm::<i32>::zeroed(&rig.context, 1)) else { return };
        let kernel = rig.kernel(
            "kernel void both(global int* a, global int* b) { *a += 1; *b += 10; }",
            "both",
        );
        let (buffer, queue) = (rig.buffer(&[0]), &rig.queue);
        for _ in 0..2 {
            unsafe { queue.launch(&kernel, 1, (&shared, &buffer)) }.enqueue().unwrap();
            unsafe { queue.launch(&kernel, 1, (&buffer, &shared)) }.enqueue().unwrap();
            unsafe { queue.launch(&kernel, 1, (&buffer, &buffer)) }.enqueue().unwrap();
        }
        assert_eq!((queue.read_to_vec(&shared), rig.contents(&buffer)), (Ok(vec![22]), vec![44]));
    });
}
