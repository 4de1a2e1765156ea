use std::sync::mpsc::channel;
use std::time::Duration;

use cl_runtime::error::Untimed;
use cl_runtime::types::ExecutionStatus;
use cl_runtime::{Context, Error, Event, Queue, UserEvent};

use crate::faults::*;
use crate::rig::*;

#[test]
fn intervals_are_differences_of_the_timestamps() {
    on_each_device(|rig| {
        let event = rig.event();
        let stamps = event.timestamps().unwrap();
        if CONSTANT_TIMESTAMPS.affects(&rig.device) {
            return assert_eq!(stamps.running(), Err(Error::NotTimed(Untimed::Constant)));
        }
        let end = stamps.command_end().unwrap();
        assert_eq!(
            stamps.running(),
            Ok(Duration::from_nanos(end - stamps.command_start().unwrap()))
        );
        assert_eq!(
            stamps.total(),
            Ok(Duration::from_nanos(end - stamps.command_queued().unwrap()))
        );
        assert!(stamps.running().unwrap() > Duration::ZERO);
        if rig.is_at_least(2, 0) {
            assert!(stamps.completing().unwrap() < Duration::from_secs(1));
        }
    });
}

#[test]
fn missing_timestamps_say_why() {
    on_each_device(|rig| {
        let event = rig.new_queue().marker().event().unwrap();
        event.wait().unwrap();
        assert_refused(event.timestamps(), &["Queue::with_profiling"]);
        assert_refused(UserEvent::new(&rig.context).unwrap().timestamps(), &["user event"]);
    });
}

#[test]
fn one_wait_covers_events_of_several_contexts() {
    alone(|| {
        let devices = [crate::devices(), crate::devices()].concat();
        let start = |device| {
            let context = Context::new(device).unwrap();
            let buffer = cl_runtime::Buffer::from_slice(&context, &[0; 1 << 16]).unwrap();
            let queue = Queue::new(&context, device).unwrap();
            queue.copy(buffer.slice(..100), buffer.slice(100..200)).event().unwrap()
        };
        let events: Vec<Event> = devices.iter().map(start).collect();
        Event::wait_all(&events).unwrap();
        assert!(events.iter().all(|event| event.status() == Ok(ExecutionStatus::Complete)));
    });
}

#[test]
fn a_closure_runs_without_a_flush_on_our_thread_and_may_block() {
    on_each_device(|rig| {
        let (kernel, x) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[1]));
        let event = unsafe { rig.queue.launch(&kernel, 1, (&x,)) }.event().unwrap();
        let (queue, (sender, receiver)) = (rig.queue.clone(), channel());
        let closure = move |outcome| {
            let thread = std::thread::current().name().map(String::from);
            sender.send((outcome, thread, queue.read_to_vec(&x))).unwrap();
        };
        event.on_completion(closure).unwrap();
        assert_eq!(
            receiver.recv().unwrap(),
            (Ok(()), Some("cl-runtime events".into()), Ok(vec![2]))
        );
    });
}

#[test]
fn a_panicking_closure_stops_no_other() {
    on_each_device(|rig| {
        let (event, (sender, receiver)) = (rig.event(), channel());
        for index in 0..100 {
            let sender = sender.clone();
            let closure = move |_| match index {
                0 => std::panic::resume_unwind(Box::new("on purpose")),
                _ => sender.send(index).unwrap(),
            };
            event.on_completion(closure).unwrap();
        }
        drop(sender);
        assert_eq!(receiver.iter().sum::<i32>(), 4950);
    });
}

#[test]
fn a_closure_that_blocks_delays_no_future_and_no_release() {
    on_each_device_without(&[GATES_DEADLOCK], |rig| {
        let ((begin, has_begun), (_unblock, blocked)) = (channel(), channel::<()>());
        let block = move |_| {
            begin.send(()).unwrap();
            blocked.recv().unwrap_err();
        };
        rig.event().on_completion(block).unwrap();
        has_begun.recv().unwrap();

        let (data, gate, queue) = (rig.buffer(&[1, 0]), rig.gate(), rig.new_queue());
        let program = rig.kernel(INCREMENT, "increment").program().clone();
        let before = program.reference_count();
        queue.marker().after(&gate).enqueue().unwrap();
        drop((program.kernel("increment"), queue));
        gate.complete().unwrap();
        rig.slow_kernel().write(&rig.queue, &data, 20, LONG);
        let read = pollster::block_on(rig.queue.read(&data, vec![0; 2]).start().unwrap());
        assert_eq!(read.unwrap()[0], 20);
        until(|| program.reference_count() == before);
    });
}

#[test]
fn events_and_transfers_can_be_awaited() {
    on_each_device(|rig| {
        let (kernel, x) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[0; 3]));
        let result = pollster::block_on(async {
            rig.queue.write(&x, vec![1, 2, 3]).start()?.await?;
            unsafe { rig.queue.launch(&kernel, 3, (&x,)) }.event()?.await?;
            rig.queue.read(&x, vec![0; 3]).start()?.await
        });
        assert_eq!(result, Ok(vec![2, 3, 4]));
    });
}

#[test]
fn finish_waits_also_after_a_flush() {
    on_each_device(|rig| {
        let (kernel, x) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[0; 1 << 14]));
        let launch = || unsafe { rig.queue.launch(&kernel, x.len(), (&x,)) }.event().unwrap();
        let [.., last] = [(); 10].map(|()| launch());
        rig.queue.flush().unwrap();
        rig.queue.finish().unwrap();
        assert_eq!(last.status(), Ok(ExecutionStatus::Complete));
    });
}

#[test]
fn every_kind_of_command_can_be_awaited_in_a_task_that_moves_between_threads() {
    on_each_device(|rig| {
        let (queue, kernel, data) =
            (&rig.queue, rig.kernel(INCREMENT, "increment"), rig.buffer(&[0; 2]));
        let task = async {
            let sent = queue.write(&data, vec![1, 2]).await?;
            unsafe { queue.launch(&kernel, 2, (&data,)) }.await?;
            queue.map_mut(&data).await?[0] = 7;
            assert_refused(queue.read(&data, vec![0; 3]).await, &["3 elements"]);
            queue.read(&data, sent).await
        };
        let read = std::thread::scope(|scope| scope.spawn(|| pollster::block_on(task)).join());
        assert_eq!(read.unwrap(), Ok(vec![7, 3]));
    });
}
