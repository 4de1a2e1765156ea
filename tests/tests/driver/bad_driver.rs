//! Real drivers under a layer that fails their calls, loses their device or misstates their limits.

use std::hint::black_box;
use std::process::Command;

use cl_property_tests::emulation::WineLacks;
use cl_property_tests::programs::{command, faulty_layer, stdout_of};
use cl_runtime::{Buffer, Context, Error, Program, Queue, WorkSize};

use crate::faults::*;
use crate::rig::*;

/// Runs a program under `stand_ins/faulty_layer.rs`, and gives what it printed.
#[track_caller]
pub fn run_with_fault(program: &mut Command, fault: &str) -> String {
    let layer = faulty_layer();
    let output = stdout_of(program.env("OPENCL_LAYERS", layer).env("FAULT", fault));
    assert!(output.contains("the layer has struck"), "the loader ignores layers:\n{output}");
    output
}

/// Runs the calling test again for each device, in a process with that fault.
pub fn with_fault(fault: &str, excluded: &[Fault], test: impl Fn(&Rig)) {
    if WineLacks::LAYERS.rules_out() {
        return;
    }
    if let Ok(index) = std::env::var("DEVICE") {
        return alone(|| test(&Rig::new(crate::devices().remove(index.parse().unwrap()))));
    }
    let name = std::thread::current().name().unwrap().to_owned();
    on_each_device_in_a_child(excluded, |index| {
        let mut child = command(std::env::current_exe().unwrap());
        run_with_fault(child.args(["--exact", &name, "--nocapture"]).env("DEVICE", index), fault);
    });
}

/// The result of one of the functions that the layer exports for tests.
pub fn count_of_layer(function: &str) -> u32 {
    let layer = unsafe { libloading::Library::new(faulty_layer()) }.unwrap();
    unsafe { layer.get::<extern "C" fn() -> u32>(function) }.unwrap()()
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
    with_fault("lost", &[], |rig| {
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
    with_fault("no-event", &[GATES_DEADLOCK, LAUNCHES_BLOCK], |rig| {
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

#[test]
fn a_kernel_may_go_over_a_device_limit_that_is_below_its_own() {
    with_fault("low-limit", &[], |rig| {
        let (kernel, x) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[0; 32]));
        assert_eq!(rig.device.max_work_group_size(), Ok(16));
        unsafe { rig.queue.launch(&kernel, WorkSize::new(32).local(32), (&x,)) }.wait().unwrap();
        assert_eq!(rig.contents(&x), [1; 32]);
        let too_many = WorkSize::new([128, 128]).local([128, 128]);
        let launch = unsafe { rig.queue.launch(&kernel, too_many, (&x,)) };
        assert_refused(launch.wait(), &["CL_KERNEL_WORK_GROUP_SIZE"]);
    });
}

#[test]
fn a_sub_buffer_need_only_suit_the_devices_that_use_it() {
    with_fault("alignment", &[], |rig| {
        assert_eq!(rig.device.mem_base_addr_align(), Ok(8 << 20));
        assert_refused(rig.buffer(&[0; 2048]).sub_buffer(1024..), &["1048576 bytes"]);

        let devices = rig.device.platform().devices().unwrap();
        let Some(other) = devices.iter().find(|device| **device != rig.device) else { return };
        let context = Context::with_devices(&devices).unwrap();
        let part = Buffer::<i32>::zeroed(&context, 2048).unwrap().sub_buffer(1024..).unwrap();
        let kernel = Program::build(&context, INCREMENT, "").unwrap().kernel("increment").unwrap();
        let [suited, unsuited] = [other, &rig.device].map(|it| Queue::new(&context, it).unwrap());
        unsafe { suited.launch(&kernel, 1, (&part,)) }.wait().unwrap();
        assert_eq!(suited.read_to_vec(part.slice(..1)).unwrap(), [1]);
        assert_refused(unsafe { unsuited.launch(&kernel, 1, (&part,)) }.wait(), &["1048576 bytes"]);
        assert_refused(unsuited.read_to_vec(&part), &["1048576 bytes"]);
    });
}

#[test]
fn memory_that_the_device_will_not_fill_is_zeroed_from_the_host() {
    with_fault("fills", &[OPENCL_1_1], |rig| {
        drop(rig.buffer(&vec![0xffu8; 1 << 20]));
        let buffer = Buffer::<u8>::zeroed(&rig.context, 1 << 20).unwrap();
        assert!(rig.queue.read(&buffer, vec![1; 1 << 20]).wait().unwrap() == vec![0; 1 << 20]);
    });
}
