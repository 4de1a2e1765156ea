//! When what is dropped goes back to the driver, and that no drop waits for a gate.

use std::pin::pin;
use std::task::{Context, Waker};

use cl_property_tests::memory::resident_bytes;
use cl_runtime::{Buffer, RawHandle, kind};

use crate::faults::*;
use crate::rig::*;

const MIB: usize = 1 << 20;

/// A reference of the test's own, through which it counts the others.
struct Witness(opencl3::memory::Buffer<u8>);

impl Witness {
    fn of<T>(buffer: &Buffer<T>) -> Self {
        let raw = RawHandle::<kind::Mem>::raw_handle(buffer);
        unsafe { opencl3::memory::retain_mem_object(raw) }.unwrap();
        Self(opencl3::memory::Buffer::new(raw))
    }

    fn is_alone(&self) -> bool {
        opencl3::memory::ClMem::reference_count(&self.0).unwrap() == 1
    }
}

#[test]
fn a_release_waits_for_the_gates_that_held_a_command_at_the_drop_and_for_no_others() {
    on_each_device_without(&[GATES_DEADLOCK], |rig| {
        let dropped = || Witness::of(&rig.buffer(&[0]));
        let [first, second, later, _idle] = [(); 4].map(|()| rig.gate());
        assert!(dropped().is_alone());

        rig.queue.marker().after(&first).after(&second).enqueue().unwrap();
        let (witness, other_queue) = (dropped(), rig.new_queue());
        other_queue.marker().after(&later).enqueue().unwrap();
        first.complete().unwrap();
        assert!(!settled(|| witness.is_alone()));
        second.complete().unwrap();
        until(|| witness.is_alone());
        assert!(!later.status().unwrap().has_ended());
    });
}

#[test]
fn a_hundred_thousand_frames_with_a_gate_always_unset_run_in_flat_memory() {
    on_each_device_without(&[GATES_DEADLOCK], |rig| {
        let (kernel, count) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[0]));
        let frames = if SLOW_LAUNCHES.rules_out(&rig.device) { 2000 } else { 100_000 };
        let (mut last, mut sizes) = (None, Vec::new());
        for frame in 1..=frames {
            let (gate, pixels) = (rig.gate(), rig.buffer(&[frame; 1024]));
            unsafe { rig.queue.launch(&kernel, 1, (&pixels,)) }.after(&gate).enqueue().unwrap();
            unsafe { rig.queue.launch(&kernel, 1, (&count,)) }.enqueue().unwrap();
            let read = rig.queue.read(&pixels, vec![0; 1024]).start().unwrap();
            let Some((gate, read)) = last.replace((gate, read)) else { continue };
            gate.complete().unwrap();
            assert_eq!(read.wait().unwrap()[..2], [frame, frame - 1]);
            if frame % (frames / 10) == 0 {
                sizes.push(settled(resident_bytes) / 1024);
            }
        }
        last.unwrap().0.complete().unwrap();
        assert_eq!(rig.contents(&count), [frames]);
        println!("KiB after each tenth: {sizes:?}");
        // That is under 50 bytes for a frame.
        assert!(sizes[9] < sizes[0] + 4096, "{sizes:?}");
    });
}

#[test]
fn a_million_gates_may_be_unset_at_once() {
    on_each_device_without(&[SLOW_GATES], |rig| {
        let before = rig.context.reference_count();
        // A search of all gates for each would not end before the watchdog does.
        let gates = Vec::from_iter((0..1_000_000).map(|_| rig.gate()));
        gates.into_iter().for_each(|gate| gate.complete().unwrap());
        assert_eq!(rig.context.reference_count(), before);
    });
}

#[test]
fn a_polled_future_is_dropped_at_once_and_its_memory_goes_when_the_command_ends() {
    on_each_device_without(&[GATES_DEADLOCK, FOREIGN_GATES_HANG], |rig| {
        let (data, brake) = (rig.buffer(&vec![1u8; 64 * MIB]), rig.brake());
        assert_eq!(rig.contents(&data)[0], 1);
        let read = rig.queue.read(&data, vec![2; 64 * MIB]).after(&brake).start().unwrap();
        let (event, with_host) = (read.event().clone(), resident_bytes());
        assert!(
            pin!(read.into_future()).poll(&mut Context::from_waker(Waker::noop())).is_pending()
        );

        assert!(settled(resident_bytes) > with_host - 32 * MIB);
        brake.release();
        event.wait().unwrap();
        until(|| resident_bytes() < with_host - 32 * MIB);
    });
}

#[test]
fn futures_that_time_out_on_one_event_leave_nothing_behind() {
    on_each_device(|rig| {
        let (gate, context) = (rig.gate(), &mut Context::from_waker(Waker::noop()));
        let mut time_out = || assert!(pin!((&*gate).into_future()).poll(context).is_pending());
        time_out();
        let before = settled(resident_bytes);
        (0..1_000_000).for_each(|_| time_out());
        assert!(resident_bytes() < before + 4 * MIB);
    });
}

#[test]
fn sub_buffers_come_and_go_while_another_thread_uses_their_parent() {
    on_each_device(|rig| {
        let (parent, mut last) = (rig.buffer(&[0; 1024]), None);
        std::thread::scope(|threads| {
            let reader = threads.spawn(|| {
                (0..5000).for_each(|_| assert_eq!(rig.contents(&parent)[1023], 0));
            });
            while !reader.is_finished() {
                last = Some(parent.sub_buffer(..256).unwrap());
            }
        });
        let witness = Witness::of(&last.take().unwrap());
        drop(parent);
        until(|| witness.is_alone());
    });
}

/// The runtime keeps a failed command's event for a while, and PoCL's release of it uses the device.
#[test]
fn a_sub_device_outlives_the_events_that_are_kept_after_its_context() {
    on_each_device_without(&[OPENCL_1_1, GATES_DEADLOCK], |rig| {
        let is_pocl = rig.device.platform().name().unwrap() == "Portable Computing Language";
        let parts = rig.device.partition(&cl_runtime::types::Partition::Equally(1));
        let Some(mut parts) = parts.ok().filter(|_| is_pocl) else { return };
        // SAFETY: `parts` keeps the sub-device alive.
        let witness =
            unsafe { cl_runtime::Device::retain_raw(cl_runtime::RawHandle::raw_handle(&parts[0])) }
                .unwrap();
        let (part, began) = (Rig::new(parts.swap_remove(0)), std::time::Instant::now());
        let failed = part.queue.fill(&part.buffer(&[0]), 1).after(&part.gate()).event().unwrap();
        failed.wait().unwrap_err();
        drop((failed, part));
        let references = || witness.reference_count().unwrap();
        assert!(references() >= 2 || began.elapsed().as_millis() >= 250);
        until(|| {
            drop(cl_runtime::Context::new(&rig.device));
            references() == 1
        });
    });
}
