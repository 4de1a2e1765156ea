use cl_runtime::types::ExecutionStatus;
use cl_runtime::{RawArg, Svm};

use crate::faults::*;
use crate::rig::*;

#[test]
fn a_kernel_follows_pointers_that_the_host_wrote() {
    const SOURCE: &str = "kernel void walk(global ulong* list, global ulong* sum) {
        for (*sum = 0; list; list = (global ulong*)list[1]) *sum += list[0];
    }";
    on_each_device(|rig| {
        let Some(nodes) = rig.if_supported(Svm::<[u64; 2]>::zeroed(&rig.context, 3)) else {
            return;
        };
        let (queue, kernel, sum) = (&rig.queue, rig.kernel(SOURCE, "walk"), rig.buffer(&[0u64]));
        let address = |index| nodes.as_ptr().wrapping_add(index);
        let mut mapped = queue.map_mut(&nodes).wait().unwrap();
        assert_eq!((&*mapped, mapped.as_ptr()), (&[[0; 2]; 3][..], address(0).cast_const()));
        mapped.copy_from_slice(&[[1, address(2) as u64], [20, 0], [300, address(1) as u64]]);
        assert_refused(unsafe { queue.launch(&kernel, 1, (&nodes, &sum)) }.wait(), &["mapped"]);
        drop(mapped);

        unsafe { queue.launch(&kernel, 1, (&nodes, &sum)) }.enqueue().unwrap();
        assert_eq!(rig.contents(&sum), [321]);
        unsafe { queue.launch(&kernel, 1, (RawArg::svm_pointer(address(2)), &sum)) }
            .wait()
            .unwrap();
        assert_eq!(rig.contents(&sum), [320]);
        let floats = Svm::<f32>::zeroed(&rig.context, 4).unwrap();
        assert_refused(
            unsafe { queue.launch(&kernel, 1, (&floats, &sum)) }.wait(),
            &["`&Svm<f32>`"],
        );
    });
}

#[test]
fn it_is_written_filled_copied_and_read() {
    on_each_device(|rig| {
        let Some(first) = rig.if_supported(Svm::<i32>::zeroed(&rig.context, 6)) else { return };
        let (queue, second) = (&rig.queue, Svm::zeroed(&rig.context, 4).unwrap());
        queue.write(first.slice(1..3), [1, 2]).wait().unwrap();
        queue.fill(first.slice(3..5), 9).enqueue().unwrap();
        queue.map_write(first.slice(4..)).wait().unwrap()[1] = 5;
        queue.copy(first.slice(2..), &second).enqueue().unwrap();
        assert_eq!(queue.read_to_vec(&second).unwrap(), [2, 9, 0, 5]);
        assert_eq!(*queue.map(first.clone().slice(..3)).wait().unwrap(), [0, 1, 2]);
        assert_refused(queue.copy(&second, &rig.buffer(&[0; 4])).wait(), &["shared virtual"]);
        assert_refused(queue.copy(first.slice(..2), first.slice(1..3)).wait(), &["overlap"]);
    });
}

#[test]
fn it_is_freed_only_after_its_commands_free_or_held() {
    // So large that the system takes it back, and a late command crashes.
    const LEN: usize = 10 << 20;
    on_each_device_without(&[GATES_DEADLOCK], |rig| {
        for is_held in [false, true] {
            let Some(memory) = rig.if_supported(Svm::<u32>::zeroed(&rig.context, LEN)) else {
                return;
            };
            let (queue, gate, scratch) = (rig.new_queue(), rig.gate(), rig.buffer(&[0, 0]));
            rig.slow_kernel().write(&queue, &scratch, 1, LONG);
            queue.fill(&memory, 7).after_all(is_held.then_some(&*gate)).enqueue().unwrap();
            let read = queue.read(memory.slice(LEN - 1..), vec![0]).start().unwrap();
            drop(memory);
            gate.complete().unwrap();
            assert_eq!(read.wait().unwrap(), [7]);
        }
    });
}

#[test]
fn a_map_or_unmap_that_copies_nothing_still_ends_after_its_events() {
    on_each_device(|rig| {
        let Some(memory) = rig.if_supported(Svm::<u32>::zeroed(&rig.context, 4)) else { return };
        let (other, kernel, scratch) = (rig.new_queue(), rig.slow_kernel(), rig.buffer(&[0, 0]));
        let slow_event = || {
            kernel.write(&other, &scratch, 1, LONG);
            let event = other.marker().event().unwrap();
            other.flush().unwrap();
            event
        };

        let (guard, before_unmap) = (rig.queue.map(&memory).wait().unwrap(), slow_event());
        rig.queue.unmap(guard).after(&before_unmap).wait().unwrap();
        assert_eq!(before_unmap.status(), Ok(ExecutionStatus::Complete));

        let before_map = slow_event();
        let _guard = rig.queue.map_write(&memory).after(&before_map).wait().unwrap();
        assert_eq!(before_map.status(), Ok(ExecutionStatus::Complete));
    });
}

#[test]
fn threads_allocate_and_free_it_at_once() {
    on_each_device(|rig| {
        let allocate = || Svm::<u32>::zeroed(&rig.context, 1024);
        if rig.if_supported(allocate()).is_none() {
            return;
        }
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..100).for_each(|_| assert_eq!(allocate().unwrap().len(), 1024)));
            }
        });
    });
}
