//! What a gate holds, what its failure reaches, and what keeps its order all the same.

use std::time::{Duration, Instant};
use std::{hint, thread};

use cl_property_tests::emulation::WineLacks;
use cl_runtime::types::{DeviceType, ExecutionStatus, MemFlags};
use cl_runtime::{Buffer, Error, Event, Profiler, Properties, Queue, RawHandle, Result};

use crate::faults::*;
use crate::rig::*;

fn with_gates(faults: &[Fault], test: impl Fn(&Rig)) {
    on_each_device_without(&[&[GATES_DEADLOCK], faults].concat(), test);
}

#[track_caller]
fn assert_failed<T>(outcome: Result<T>) {
    assert!(matches!(outcome.map(drop), Err(Error::CommandFailed { .. })));
}

#[track_caller]
fn assert_transient<T>(outcome: Result<T>, words: &str) {
    let error = outcome.map(drop).unwrap_err();
    assert!(matches!(error, Error::Busy { .. }) && error.to_string().contains(words), "{error}");
}

#[test]
fn a_queue_keeps_its_order_when_one_gate_fails_and_another_is_unset() {
    with_gates(&[], |rig| {
        let (data, failing, _idle) = (rig.buffer(&[1, 0]), rig.gate(), rig.gate());
        rig.slow_kernel().write(&rig.queue, &data, 20, LONG);
        rig.queue.marker().after(&failing).enqueue().unwrap();
        failing.fail().unwrap();
        assert_eq!(rig.contents(&data)[0], 20);
    });
}

#[test]
fn a_read_behind_a_failed_command_fails_or_sees_the_commands_before_that() {
    with_gates(&[OPENCL_1_1], |rig| {
        let (data, gate) = (rig.buffer(&[1]), rig.gate());
        rig.queue.fill(&data, 20).enqueue().unwrap();
        rig.queue.marker().after(&gate).enqueue().unwrap();
        let read = rig.queue.read(&data, vec![0]).start().unwrap();
        gate.fail().unwrap();
        match read.wait() {
            Ok(values) => assert_eq!(values, [20]),
            failure => assert_failed(failure),
        }
    });
}

#[test]
fn a_command_that_follows_a_gates_failure_at_once_runs() {
    with_gates(&[OPENCL_1_1], |rig| {
        let is_gpu = rig.device.device_type().unwrap().contains(DeviceType::GPU);
        let race = |queue: Queue| {
            let data = rig.buffer(&[0]);
            for _ in 0..if is_gpu { 4000 } else { 20 } {
                let gate = rig.gate();
                queue.fill(&data, 1).after(&gate).enqueue().unwrap();
                (0..8).for_each(|_| queue.marker().enqueue().unwrap());
                gate.fail().unwrap();
                queue.fill(&data, 2).wait().unwrap();
            }
        };
        // The other threads delay the driver's own.
        thread::scope(|scope| (0..6).for_each(|_| drop(scope.spawn(|| race(rig.new_queue())))));
    });
}

#[test]
fn a_map_sees_earlier_writes_while_another_thread_drops_a_gate() {
    with_gates(&[], |rig| {
        let (kernel, mut mapped) = (rig.slow_kernel(), [0, 0]);
        let queues = [rig.queue.clone(), rig.new_queue()];
        for round in 0..2000 {
            let (data, failing, _idle) = (rig.buffer(&[1, 0]), rig.gate(), rig.gate());
            kernel.write(&rig.queue, &data, 20, SHORT);
            rig.queue.marker().after(&failing).enqueue().unwrap();
            let start = Instant::now() + Duration::from_micros(200);
            let spin_until = move |micros| {
                while Instant::now() < start + Duration::from_micros(micros) {
                    hint::spin_loop();
                }
            };
            let dropper = thread::spawn(move || {
                spin_until(20);
                drop(failing);
            });
            let delay = round as u64 / 2 % 60;
            spin_until(delay);
            // On a busy machine, the other thread may never come first by itself.
            while delay == 59 && !dropper.is_finished() {
                thread::yield_now();
            }
            match queues[round % 2].map(&data).wait() {
                Ok(slice) => {
                    assert_eq!(slice[0], 20);
                    mapped[round % 2] += 1;
                }
                // In the gate's own queue, the map may have been behind it.
                failure => assert_failed(failure),
            }
            dropper.join().unwrap();
        }
        assert!(mapped[0] > 0 && mapped[1] == 1000, "{mapped:?}");
    });
}

#[test]
fn a_cancelled_frame_harms_no_other_while_a_gate_is_always_unset() {
    with_gates(&[], |rig| {
        let (data, mut last) = (rig.buffer(&[0]), None);
        for frame in 0..20 {
            let (gate, queue) = (rig.gate(), rig.new_queue());
            let marked = queue.marker().after(&gate).event().unwrap();
            let Some((gate, marked)) = last.replace((gate, marked)) else { continue };
            if frame == 3 { gate.fail() } else { gate.complete() }.unwrap();
            assert_eq!(marked.wait().is_err(), frame == 3);
            rig.queue.write(&data, [frame]).wait().unwrap();
            assert_eq!(*rig.queue.map(&data).wait().unwrap(), [frame]);
        }
    });
}

#[test]
fn an_idle_gate_refuses_nothing() {
    on_each_device(|rig| {
        let (data, _idle, second) = (rig.buffer(&[0]), rig.gate(), rig.new_queue());
        for value in 0..1000 {
            rig.queue.map_mut(&data).wait().unwrap()[0] = value;
            assert_eq!(second.read_to_vec(&data).unwrap(), [value]);
        }
    });
}

#[test]
fn a_command_waits_for_an_unmap_on_the_device_and_not_on_the_host() {
    with_gates(&[FOREIGN_GATES_HANG], |rig| {
        let (data, second) = (rig.buffer(&[0]), rig.new_queue());
        let mut mapped = rig.queue.map_mut(&data).wait().unwrap();
        mapped[0] = 7;
        let brake = rig.brake();
        let unmapped = rig.queue.unmap(mapped).after(&brake).event().unwrap();
        let read = second.read(&data, vec![0]).start().unwrap();
        thread::sleep(Duration::from_millis(50));
        assert!([&unmapped, read.event()].iter().all(|it| !it.status().unwrap().has_ended()));
        brake.release();
        assert_eq!(read.wait().unwrap(), [7]);
    });
}

#[test]
fn a_dropped_guards_writes_survive_a_gate_that_fails_in_its_queue() {
    with_gates(&[], |rig| {
        let (data, gate) = (rig.buffer(&[0]), rig.gate());
        let mut mapped = rig.queue.map_mut(&data).wait().unwrap();
        mapped[0] = 7;
        rig.queue.marker().after(&gate).enqueue().unwrap();
        drop(mapped);
        assert_eq!(rig.new_queue().read_to_vec(&data).unwrap(), [7]);
        gate.fail().unwrap();
        assert_eq!(rig.contents(&data), [7]);
    });
}

#[test]
fn a_map_that_fails_leaves_the_memory_as_it_was() {
    with_gates(&[], |rig| {
        let (data, gate) = (rig.buffer(&[5; 1000]), rig.gate());
        let map = rig.queue.map_mut(&data).after(&gate).start().unwrap();
        gate.fail().unwrap();
        assert_failed(map.wait());
        assert_eq!(rig.contents(&data), [5; 1000]);
    });
}

#[test]
fn a_state_that_will_pass_is_told_from_a_mistake() {
    with_gates(&[], |rig| {
        let (data, gate, other) = (rig.buffer(&[0]), rig.gate(), rig.new_queue());
        let mistake = rig.queue.read(&data, [0; 2]).wait().unwrap_err();
        assert!(matches!(mistake, Error::InvalidInput(_)) && !mistake.is_transient());

        let mut mapped = rig.queue.map_mut(&data).wait().unwrap();
        mapped[0] = 7;
        assert!(matches!(other.read_to_vec(&data), Err(Error::Busy { .. })));
        assert_transient(other.read_to_vec(&data), "mapped");
        let unmapped = rig.queue.unmap(mapped).after(&gate).event().unwrap();
        assert_transient(other.read_to_vec(&data), "unmap is waiting for a user event");
        let untimed = unmapped.timestamps().unwrap_err();
        assert!(untimed.is_transient() && untimed.to_string().contains("wait for it"), "{untimed}");
        let in_order = rig.queue.read(&data, vec![0]).start().unwrap();
        gate.complete().unwrap();
        assert_eq!([other.read_to_vec(&data), in_order.wait()], [Ok(vec![7]), Ok(vec![7])]);

        let failing = rig.gate();
        let marked = other.marker().after(&failing).event().unwrap();
        drop(failing);
        let failure = marked.wait().unwrap_err();
        assert!(!failure.is_transient() && !failure.to_string().contains("NOT_FOUND"), "{failure}");
    });
}

#[test]
fn a_queue_refuses_work_after_a_failure_only_while_it_has_a_held_command() {
    with_gates(&[], |rig| {
        let (data, first, second) = (rig.buffer(&[1]), rig.gate(), rig.gate());
        let held = rig.queue.write(&data, vec![2]).after(&first).start().unwrap();
        rig.queue.marker().after(&second).enqueue().unwrap();
        second.fail().unwrap();
        // Where failure does not spread along a queue, it has lost no order.
        let refusal = rig.queue.marker().enqueue().err();
        assert!(refusal.as_ref().is_none_or(Error::is_transient), "{refusal:?}");
        assert_eq!(rig.new_queue().read_to_vec(&rig.buffer(&[5])).unwrap(), [5]);
        first.complete().unwrap();
        assert_eq!((rig.contents(&data), held.wait()), (vec![2], Ok(vec![2])));
    });
}

fn each_kind_of_queue(rig: &Rig) -> impl Iterator<Item = Queue> {
    [rig.queue.clone()].into_iter().chain(rig.out_of_order_queue())
}

#[test]
fn a_failure_reaches_each_command_that_waits_for_it_by_any_number_of_ways() {
    with_gates(&[], |rig| {
        for queue in each_kind_of_queue(rig) {
            let (kernel, x) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[1]));
            let launch = |after: &[&Event]| {
                let launch = unsafe { queue.launch(&kernel, 1, (&x,)) };
                launch.after_all(after.iter().copied()).event().unwrap()
            };
            let gates = [rig.gate(), rig.gate()];
            let first = launch(&[&gates[0], &gates[1], &gates[0]]);
            let second = launch(&[&first]);
            let third = launch(&[&first, &second]);
            drop(gates);
            for event in [first, second, third] {
                assert_failed(event.wait());
                assert!(matches!(event.status(), Ok(ExecutionStatus::Failed(_))));
            }
            launch(&[]).wait().unwrap();
            queue.finish().unwrap();
            assert_eq!(queue.read_to_vec(&x).unwrap(), [2]);
        }
    });
}

#[test]
fn a_barrier_that_was_held_still_holds_later_commands_back() {
    with_gates(&[], |rig| {
        for queue in each_kind_of_queue(rig) {
            let (data, gate, kernel) = (rig.buffer(&[1, 0]), rig.gate(), rig.slow_kernel());
            kernel.write(&queue, &data, 20, LONG);
            queue.marker().after(&gate).enqueue().unwrap();
            queue.barrier().enqueue().unwrap();
            gate.complete().unwrap();
            assert_eq!(queue.read_to_vec(&data).unwrap()[0], 20);
        }
    });
}

#[test]
fn a_gate_fails_under_a_hundred_thousand_commands() {
    if WineLacks::STACK.rules_out() {
        return;
    }
    with_gates(&[], |rig| {
        let (kernel, x, gate) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[0]), rig.gate());
        let launch = || unsafe { rig.queue.launch(&kernel, 1, (&x,)) };
        let count = if SLOW_LAUNCHES.rules_out(&rig.device) { 1000 } else { 100_000 };
        let first = launch().after(&gate).event().unwrap();
        (1..count).for_each(|_| launch().enqueue().unwrap());
        gate.fail().unwrap();
        assert_failed(first.wait());
        // The others fail with it, or none does.
        assert!([0, count - 1].contains(&rig.contents(&x)[0]));
    });
}

#[test]
fn another_binding_may_set_our_gate() {
    with_gates(&[], |rig| {
        let (data, gate) = (rig.buffer(&[3]), rig.gate());
        let read = rig.queue.read(&data, vec![0]).after(&gate).start().unwrap();
        opencl3::event::set_user_event_status(gate.raw_handle(), 0).unwrap();
        assert_eq!(read.wait().unwrap(), [3]);
        drop(gate);
        assert_eq!(rig.contents(&data), [3]);
    });
}

#[test]
fn no_drop_waits_for_another_bindings_command_behind_a_held_one() {
    with_gates(&[OPENCL_1_1], |rig| {
        let (gate, shared) = (rig.gate(), rig.new_queue());
        let held = rig.queue.marker().after(&gate).event().unwrap();
        let theirs =
            opencl3::command_queue::CommandQueue::new(shared.retained_handle().unwrap(), 3);
        let behind = unsafe { theirs.enqueue_marker_with_wait_list(&[held.raw_handle()]) }.unwrap();
        drop(shared);
        assert!(behind.command_execution_status().unwrap().0 > 0);
        gate.complete().unwrap();
        held.wait().unwrap();
        behind.wait().unwrap();
    });
}

#[test]
fn a_gate_that_has_been_queried_is_still_idle() {
    on_each_device(|rig| {
        let (gate, profiler, data) = (rig.gate(), Profiler::new(), rig.buffer(&[0, 0]));
        assert!(!gate.properties().is_empty());
        profiler.attach(&rig.queue).unwrap();
        rig.slow_kernel().write(&rig.queue, &data, 1, LONG);
        let row = &profiler.finish().unwrap().commands[0];
        assert_eq!((row.count, row.unfinished), (1, 0));
    });
}

#[test]
fn a_command_that_the_driver_refuses_leaves_its_queue_free() {
    with_gates(&[OPENCL_1_1], |rig| {
        let (gate, other, data) = (rig.gate(), rig.new_queue(), rig.buffer(&[4]));
        let hidden = Buffer::with_flags(&rig.context, &[1], MemFlags::HOST_NO_ACCESS).unwrap();
        let held = other.marker().after(&gate).event().unwrap();
        let read = rig.queue.read(&hidden, vec![0]).after(&gate).after(&held).start();
        assert!(matches!(read, Err(Error::Call { .. })), "{read:?}");
        assert_eq!(rig.contents(&data), [4]);
    });
}

#[test]
fn a_map_that_fails_does_not_hide_an_earlier_unmap() {
    with_gates(&[], |rig| {
        let (data, first, second) = (rig.buffer(&[5]), rig.gate(), rig.gate());
        let (mapper, reader) = (rig.new_queue(), rig.new_queue());
        let mut written = rig.queue.map_mut(&data).wait().unwrap();
        written[0] = 6;
        let unmap = rig.queue.unmap(written).after(&first).event().unwrap();
        let map = mapper.map(&data).after(&unmap).after(&second).start().unwrap();
        second.fail().unwrap();
        drop(map);
        assert!(reader.read_to_vec(&data).unwrap_err().is_transient());
        first.complete().unwrap();
        assert_eq!(reader.read_to_vec(&data).unwrap(), [6]);
    });
}
