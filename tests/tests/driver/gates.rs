//! User events.

use std::sync::mpsc::channel;
use std::time::Duration;

use cl_runtime::types::ExecutionStatus;
use cl_runtime::{Buffer, Error, RawHandle, UserEvent};

use crate::faults::*;
use crate::rig::*;

fn with_gate(faults: &[Fault], test: impl Fn(&Rig, UserEvent)) {
    let faults = [&[GATES_DEADLOCK], faults].concat();
    on_each_device_without(&faults, |rig| test(rig, rig.gate()));
}

#[test]
fn a_gate_holds_a_kernel_until_it_is_completed() {
    with_gate(&[], |rig, gate| {
        let (kernel, x) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[1]));
        let event = unsafe { rig.queue.launch(&kernel, 1, (&x,)) }.after(&gate).event().unwrap();
        rig.queue.flush().unwrap();
        std::thread::sleep(Duration::from_millis(50));
        assert!(matches!(event.status(), Ok(ExecutionStatus::Queued | ExecutionStatus::Submitted)));
        assert_refused(event.timestamps(), &["wait for it"]);
        gate.complete().unwrap();
        assert_eq!(rig.contents(&x), [2]);
    });
}

#[test]
fn a_device_that_would_deadlock_refuses_the_gate() {
    on_each_device(|rig| {
        let gate = rig.gate();
        let outcome = rig.queue.marker().after(&gate).enqueue();
        assert_eq!(
            matches!(outcome, Err(Error::Unsupported { .. })),
            GATES_DEADLOCK.affects(&rig.device)
        );
        gate.complete().unwrap();
    });
}

#[test]
fn a_dropped_gate_ends_every_wait_closure_and_future_behind_it() {
    with_gate(&[], |rig, gate| {
        let (kernel, x) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[1]));
        let event = unsafe { rig.queue.launch(&kernel, 1, (&x,)) }.after(&gate).event().unwrap();
        let (future, (sender, receiver)) = ((&event).into_future(), channel());
        event.on_completion(move |outcome| sender.send(outcome).unwrap()).unwrap();
        drop(gate);

        let outcomes = [event.wait(), receiver.recv().unwrap(), pollster::block_on(future)];
        assert!(outcomes.iter().all(Result::is_err));
        assert!(matches!(event.status(), Ok(ExecutionStatus::Failed(_))));
        assert_eq!(rig.new_queue().read_to_vec(&x).unwrap(), [1], "the kernel ran");
    });
}

#[test]
fn a_gate_fails_under_commands_without_events() {
    with_gate(&[], |rig, gate| {
        let (kernel, x) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[1]));
        let launch = || unsafe { rig.queue.launch(&kernel, 1, (&x,)) };
        launch().after(&gate).enqueue().unwrap();
        launch().enqueue().unwrap();
        drop(launch().event().unwrap());
        let read = rig.queue.read(&x, vec![0]).after(&gate).start().unwrap();
        gate.fail().unwrap();
        assert!(read.wait().is_err());
        rig.queue.finish().unwrap();
        // The two behind the first fail with it, or neither does.
        assert!([1, 3].contains(&rig.contents(&x)[0]));
    });
}

#[test]
fn nothing_is_enqueued_behind_a_gate_that_has_failed() {
    with_gate(&[], |rig, gate| {
        let failed = gate.clone();
        gate.fail().unwrap();
        assert_refused(failed.wait(), &["CL_COMMAND_USER", "dropped unset"]);
        assert_refused(rig.queue.marker().after(&failed).enqueue(), &["CL_COMMAND_USER"]);
        assert_eq!(rig.contents(&rig.buffer(&[1])), [1]);
    });
}

#[test]
fn another_thread_can_open_the_gate_of_a_blocking_read() {
    with_gate(&[], |rig, gate| {
        let (event, x) = (gate.clone(), rig.buffer(&[3]));
        let opener = std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(50));
            gate.complete()
        });
        assert_eq!(rig.queue.read(&x, [0]).after(&event).wait(), Ok([3]));
        opener.join().unwrap().unwrap();
    });
}

#[test]
fn objects_dropped_while_gated_are_released_when_the_last_gate_ends() {
    with_gate(&[], |rig, first| {
        let second = rig.gate();
        let (kernel, x) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[1]));
        let (program, queue) = (kernel.program().clone(), rig.new_queue());
        let bystander = program.kernel("increment").unwrap();
        unsafe { queue.launch(&kernel, 1, (&x,)) }.after(&first).after(&second).enqueue().unwrap();
        let write =
            queue.write(&Buffer::zeroed(&rig.context, 1).unwrap(), vec![1]).start().unwrap();

        // A reference of the test's own lets it count ours.
        let raw = bystander.raw_handle();
        unsafe { opencl3::kernel::retain_kernel(raw) }.unwrap();
        let witness = opencl3::kernel::Kernel::new(raw);
        drop((bystander, queue, write));
        first.complete().unwrap();
        assert_eq!(witness.reference_count().unwrap(), 2);
        second.complete().unwrap();
        until(|| witness.reference_count().unwrap() == 1);
        // Unlike a read, a map waits for the other queue's launch.
        assert_eq!(*rig.queue.map(&x).wait().unwrap(), [2]);
    });
}

#[test]
fn a_failed_gate_lets_no_command_overtake_an_earlier_one() {
    with_gate(&[], |rig, gate| {
        let [large, early, last] = [0u8, 1, 20].map(|value| rig.buffer(&vec![value; 1 << 24]));
        let other = rig.buffer(&[0u8]);
        for source in [&early; 100].into_iter().chain([&last]) {
            rig.queue.copy(source, &large).enqueue().unwrap();
        }
        rig.queue.copy(large.slice(..1), &other).after(&gate).enqueue().unwrap();
        drop(gate);
        let mapped = rig.new_queue().map(&large).wait().unwrap();
        assert_eq!((mapped[mapped.len() - 1], mapped[0]), (20, 20));
    });
}
