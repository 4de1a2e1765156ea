//! Pinned memory, other owners of a transfer's memory, and buffers over the host's.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::task::{self, Waker};

use cl_property_tests::emulation::WineLacks;
use cl_runtime::types::MemFlags;
use cl_runtime::{Buffer, Pinned};

use crate::faults::*;
use crate::rig::*;

#[test]
fn each_owner_of_memory_is_started_and_handed_back() {
    on_each_device(|rig| {
        let (queue, buffer) = (&rig.queue, rig.buffer(&[0; 3]));
        let mut pinned = Pinned::<i32>::zeroed(queue, 3).unwrap();
        assert_eq!(*pinned, [0; 3]);
        pinned[1] = 7;
        let pinned = queue.write(&buffer, pinned).start().unwrap();
        let boxed =
            queue.read(&buffer, Box::<[i32]>::from([1; 3])).start().unwrap().wait().unwrap();
        assert_eq!(*boxed, [0, 7, 0]);

        let shared = Arc::<[i32]>::from([4, 5, 6]);
        let writing = queue.write(&buffer, Arc::clone(&shared)).start().unwrap();
        let pinned = queue.read(&buffer, pinned.wait().unwrap()).start().unwrap().wait().unwrap();
        assert_eq!(*pinned, *shared);
        assert!(Arc::ptr_eq(&writing.wait().unwrap(), &shared));

        queue.write(&buffer, boxed).start().unwrap().wait().unwrap();
        queue.write(buffer.slice(..2), &pinned[1..]).wait().unwrap();
        queue.write(buffer.slice(2..), vec![9]).start().unwrap().wait().unwrap();
        assert_eq!(rig.contents(&buffer), [5, 6, 9]);
        assert_refused(Pinned::<u64>::zeroed(queue, usize::MAX), &["overflows"]);
    });
}

#[test]
fn pinned_memory_outlives_its_context_and_serves_another() {
    on_each_device(|rig| {
        let pinned = Pinned::from_slice(&Rig::new(rig.device.clone()).queue, &[1, 2]).unwrap();
        let buffer = rig.buffer(&[0; 2]);
        drop(rig.queue.write(&buffer, pinned).start().unwrap());
        assert_eq!(rig.contents(&buffer), [1, 2]);
    });
}

#[test]
fn pinned_memory_is_made_and_given_up_behind_a_gate_without_waiting() {
    on_each_device_without(&[GATES_DEADLOCK], |rig| {
        let Rig { queue, context, .. } = Rig::new(rig.device.clone());
        let gate = cl_runtime::UserEvent::new(&context).unwrap();
        let buffer = Buffer::<i32>::zeroed(&context, 1 << 18).unwrap();
        queue.marker().after(&gate).enqueue().unwrap();
        let pinned = Pinned::from_slice(&queue, &vec![3; 1 << 18]).unwrap();
        let mut writing = Box::pin(queue.write(&buffer, pinned).start().unwrap().into_future());
        assert!(writing.as_mut().poll(&mut task::Context::from_waker(Waker::noop())).is_pending());
        drop(writing);
        let successor = Pinned::from_slice(&queue, &vec![4; 1 << 18]).unwrap();
        gate.complete().unwrap();
        assert!(queue.read(&buffer, successor).wait().unwrap().iter().all(|number| *number == 3));
    });
}

#[test]
fn a_map_for_writing_starts_as_zeros_and_needs_no_leave_to_read() {
    on_each_device(|rig| {
        let flags =
            if rig.is_at_least(1, 2) { MemFlags::HOST_WRITE_ONLY } else { MemFlags::empty() };
        let buffer = Buffer::with_flags(&rig.context, &[9; 6], flags).unwrap();
        let mut fresh = rig.queue.map_write(buffer.slice(..2)).wait().unwrap();
        assert_eq!(*fresh, [0, 0]);
        fresh[1] = 1;
        drop(fresh);
        rig.queue.map_write(buffer.slice(2..4)).start().unwrap().wait().unwrap()[0] = 2;
        drop(rig.queue.map_write(buffer.slice(4..5)).start().unwrap());

        let readable = rig.buffer(&[7; 6]);
        rig.queue.copy(&buffer, &readable).enqueue().unwrap();
        assert_eq!(rig.contents(&readable), [0, 1, 2, 0, 9, 9]);
    });
}

/// Tells where it is dropped, and what it holds then.
struct Owner(Vec<u32>, Sender<(String, u32)>);

impl AsMut<[u32]> for Owner {
    fn as_mut(&mut self) -> &mut [u32] {
        &mut self.0
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        let _ = self.1.send((std::thread::current().name().unwrap_or("").into(), self.0[0]));
    }
}

#[test]
fn a_buffer_over_host_memory_keeps_its_owner_until_the_driver_is_done() {
    if WineLacks::MEMORY_CALLBACKS.rules_out() {
        return;
    }
    on_each_device(|rig| {
        let ((sender, dropped), words) = (channel(), vec![1, 2]);
        let (address, queue) = (words.as_ptr(), rig.new_queue());
        let buffer =
            Buffer::from_owner(&rig.context, Owner(words, sender), MemFlags::empty()).unwrap();
        assert!(buffer.flags().unwrap().contains(MemFlags::USE_HOST_PTR));
        let (kernel, out) = (rig.slow_kernel(), rig.buffer(&[0]));
        kernel.write(&queue, &buffer, 20, SHORT);
        let mapped = queue.map(&buffer).wait().unwrap();
        assert_eq!((mapped[0], mapped.as_ptr()), (20, address));
        drop(mapped);

        kernel.write(&queue, &buffer, 30, LONG);
        let copied = queue.copy(buffer.slice(..1), &out).event().unwrap();
        assert!(dropped.try_recv().is_err());
        drop((buffer, kernel));
        copied.wait().unwrap();
        drop((copied, queue));
        assert_eq!(rig.contents(&out), [30]);
        assert_eq!(dropped.recv().unwrap().0, "cl-runtime events");
    });
}

#[test]
fn host_memory_must_be_aligned_for_its_elements() {
    if WineLacks::MEMORY_CALLBACKS.rules_out() {
        return;
    }
    #[repr(C, align(64))]
    struct Askew([f32; 2], [[f32; 2]; 8]);

    impl AsMut<[[f32; 2]]> for Askew {
        fn as_mut(&mut self) -> &mut [[f32; 2]] {
            &mut self.1
        }
    }

    on_each_device(|rig| {
        let pairs =
            Buffer::from_owner(&rig.context, Askew([0.0; 2], [[1.0; 2]; 8]), MemFlags::empty());
        let pairs = pairs.unwrap();
        assert_eq!(rig.contents(&pairs.cast::<f32>().unwrap()), [1.0; 16]);
        assert_refused(pairs.cast::<[f32; 8]>(), &["multiple of 32 bytes", "from_slice"]);
    });
}

#[test]
fn a_sub_buffer_of_host_memory_is_filled_wherever_that_starts() {
    struct Shifted(Vec<u32>);

    impl AsMut<[u32]> for Shifted {
        fn as_mut(&mut self) -> &mut [u32] {
            let start = self.0.as_ptr().align_offset(128) + 4;
            &mut self.0[start..start + 4]
        }
    }

    if WineLacks::MEMORY_CALLBACKS.rules_out() {
        return;
    }
    on_each_device_without(&[OPENCL_1_1], |rig| {
        let parent =
            Buffer::from_owner(&rig.context, Shifted(vec![0; 64]), MemFlags::empty()).unwrap();
        rig.queue.fill(&parent.sub_buffer(..2).unwrap(), 7).wait().unwrap();
        assert_eq!(rig.contents(&parent), [7, 7, 0, 0]);
    });
}
