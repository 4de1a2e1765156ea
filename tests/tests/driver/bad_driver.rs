//! Real drivers under a layer that fails their waits, loses their device or keeps their gates shut.

use std::hint::black_box;
use std::process::Command;

use cl_property_tests::programs::{built, command, stdout_of};
use cl_runtime::Error;

use crate::faults::*;
use crate::rig::*;

/// Runs a program under `stand_ins/faulty_layer.rs`, and gives what it printed.
#[track_caller]
pub fn run_with_fault(program: &mut Command, fault: &str) -> String {
    let layer = built("examples/libfaulty_layer.so");
    let output = stdout_of(program.env("OPENCL_LAYERS", layer).env("FAULT", fault));
    assert!(output.contains("the layer has struck"), "the loader ignores layers:\n{output}");
    output
}

/// Runs the calling test again for each device, in a process with that fault.
fn with_fault(fault: &str, excluded: &[Fault], test: impl Fn(&Rig)) {
    if let Ok(index) = std::env::var("DEVICE") {
        return alone(|| test(&Rig::new(crate::devices().remove(index.parse().unwrap()))));
    }
    let name = std::thread::current().name().unwrap().to_owned();
    on_each_device_in_a_child(excluded, |index| {
        let mut child = command(std::env::current_exe().unwrap());
        run_with_fault(child.args(["--exact", &name, "--nocapture"]).env("DEVICE", index), fault);
    });
}

fn a_borrowed_array_is_filled_before_its_borrow_ends(rig: &Rig) {
    let (data, mut host) = (rig.buffer(&[1, 0]), [0; 2]);
    rig.slow_kernel().write(&rig.queue, &data, 20, LONG);
    rig.queue.read(&data, &mut host).wait().unwrap();
    assert_eq!(black_box(host)[0], 20);

    rig.slow_kernel().write(&rig.queue, &data, 30, LONG);
    assert_eq!(rig.new_queue().map(&data).wait().unwrap()[0], 30);
}

#[test]
fn a_wait_that_fails_is_tried_again() {
    with_fault("some-waits", &[], a_borrowed_array_is_filled_before_its_borrow_ends);
}

#[test]
fn a_command_is_waited_out_even_if_every_wait_fails() {
    with_fault("all-waits", &[], a_borrowed_array_is_filled_before_its_borrow_ends);
}

#[test]
fn a_lost_device_ends_a_wait_with_an_error_and_the_context_takes_no_more() {
    with_fault("lost", &[], |rig| {
        let data = rig.buffer(&[1]);
        let read = rig.queue.read(&data, vec![0]).start().unwrap();
        assert_refused(read.wait(), &["CL_OUT_OF_RESOURCES"]);
        let refusal = rig.queue.read_to_vec(&data).unwrap_err();
        assert!(refusal.to_string().contains("the context is lost") && !refusal.is_transient());
    });
}

#[test]
fn a_lost_device_ends_a_future_and_a_closure_with_an_error() {
    with_fault("lost", &[NOT_THREAD_SAFE], |rig| {
        let (data, (sender, receiver)) = (rig.buffer(&[1]), std::sync::mpsc::channel());
        let read = rig.queue.read(&data, vec![0]).start().unwrap();
        read.event().on_completion(move |outcome| sender.send(outcome).unwrap()).unwrap();
        assert_refused(pollster::block_on(read), &["CL_OUT_OF_RESOURCES"]);
        assert_refused(receiver.recv().unwrap(), &["CL_OUT_OF_RESOURCES"]);
    });
}

#[test]
fn a_gate_that_the_driver_will_not_set_gives_errors_and_no_hang() {
    with_fault("gates", &[GATES_DEADLOCK], |rig| {
        let (data, gate) = (rig.buffer(&[1]), rig.gate());
        let read = rig.queue.read(&data, vec![0]).after(&gate).start().unwrap();
        assert!(matches!(gate.complete(), Err(Error::Call { .. })));
        assert_refused(read.wait(), &["the context is lost", "clSetUserEventStatus"]);
        assert_refused(rig.queue.finish(), &["the context is lost"]);
    });
}

#[test]
fn a_crash_that_only_one_wait_is_told_of_fails_the_later_ones_too() {
    with_fault("crash", &[], |rig| {
        let data = rig.buffer(&[1]);
        let [first, second] = [(); 2].map(|()| rig.queue.read(&data, vec![0]).start().unwrap());
        drop(first);
        assert_refused(second.wait(), &["the context is lost", "CL_OUT_OF_RESOURCES"]);
    });
}

#[test]
fn a_map_follows_the_commands_of_a_dropped_queue_that_refused_its_marker() {
    with_fault("markers", &[OPENCL_1_1], |rig| {
        let (data, kernel) = (rig.buffer(&[1, 0]), rig.slow_kernel());
        kernel.write(&rig.new_queue(), &data, 20, LONG);
        assert_eq!(rig.queue.map(&data).wait().unwrap()[0], 20);
    });
}

#[test]
fn a_read_without_an_event_ends_before_its_borrow_does_also_beside_a_held_command() {
    with_fault("no-event", &[GATES_DEADLOCK], |rig| {
        let (data, mut host, gate) = (rig.buffer(&[1, 0]), [0; 2], rig.gate());
        let queue = rig.out_of_order_queue().unwrap_or_else(|| rig.new_queue());
        rig.slow_kernel().write(&queue, &data, 20, LONG);
        let written = queue.marker().event().unwrap();
        let _held = queue.fill(&rig.buffer(&[0]), 1).after(&gate).event();
        assert_refused(queue.read(&data, &mut host).after(&written).wait(), &["no event"]);
        let seen = black_box(host);
        drop(gate);
        let _ = written.wait();
        assert_eq!(settled(|| unsafe { std::ptr::read_volatile(&host) }), seen);
    });
}
