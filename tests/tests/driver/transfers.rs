use cl_runtime::Buffer;
use cl_runtime::types::MemFlags;

use crate::faults::*;
use crate::rig::*;

fn counting(len: i32) -> Vec<i32> {
    (0..len).collect()
}

#[test]
fn buffers_start_initialised() {
    on_each_device(|rig| {
        // Freed memory is the likeliest to come back.
        drop(rig.buffer(&[-1; 4096]));
        assert_eq!(rig.contents(&Buffer::<i32>::zeroed(&rig.context, 4096).unwrap()), [0; 4096]);
        assert_eq!(rig.contents(&rig.buffer(&[[1u8, 2, 3], [4, 5, 6]])), [[1, 2, 3], [4, 5, 6]]);
    });
}

#[test]
fn a_large_buffer_is_zero_on_any_queue_even_beside_a_held_command() {
    on_each_device_without(&[GATES_DEADLOCK], |rig| {
        let (gate, other_queue) = (rig.gate(), rig.new_queue());
        for len in [1 << 20, (1 << 20) + 1] {
            drop(rig.buffer(&vec![0xffu8; len]));
        }
        rig.queue.marker().after(&gate).enqueue().unwrap();
        for len in [1 << 20, (1 << 20) + 1] {
            let buffer = Buffer::<u8>::zeroed(&rig.context, len).unwrap();
            assert!(other_queue.read(&buffer, vec![1; len]).wait().unwrap() == vec![0; len]);
            if rig.is_at_least(1, 2) {
                assert_eq!(buffer.flags(), Ok(MemFlags::READ_WRITE), "it was copied from the host");
            }
        }
        gate.complete().unwrap();
    });
}

#[test]
fn an_uninitialised_buffer_holds_what_is_written() {
    on_each_device(|rig| {
        let buffer = unsafe { Buffer::uninit(&rig.context, 3) }.unwrap();
        rig.queue.write(&buffer, [4, 5, 6]).wait().unwrap();
        assert_eq!(rig.contents(&buffer), [4, 5, 6]);
    });
}

#[test]
fn slices_are_written_copied_and_read() {
    on_each_device(|rig| {
        let (queue, first, second) = (&rig.queue, rig.buffer(&[0; 6]), rig.buffer(&[9; 6]));
        queue.write(first.slice(1..=3), [1, 2, 3]).wait().unwrap();
        queue.copy(first.slice(..4), second.slice(2..)).enqueue().unwrap();
        let mut host = [0; 5];
        queue.read(second.slice(1..), &mut host).wait().unwrap();
        assert_eq!(host, [9, 0, 1, 2, 3]);
    });
}

#[test]
fn a_fill_sets_its_range() {
    on_each_device(|rig| {
        let buffer = rig.buffer(&[0.0f32; 4]);
        let Some(()) = rig.if_supported(rig.queue.fill(buffer.slice(1..3), 0.5).wait()) else {
            return;
        };
        assert_eq!(rig.contents(&buffer), [0.0, 0.5, 0.5, 0.0]);
        assert_refused(
            rig.queue.fill(&rig.buffer(&[[0u8; 3]]), [1; 3]).wait(),
            &["element of 3 bytes"],
        );
    });
}

#[test]
fn a_started_transfer_owns_its_memory_and_hands_it_back() {
    on_each_device(|rig| {
        let (buffer, other_queue) = (rig.buffer(&[0; 1000]), rig.new_queue());
        let write = rig.queue.write(&buffer, counting(1000)).start().unwrap();
        let read = other_queue.read(&buffer, vec![0; 1000]).after(write.event()).start().unwrap();
        assert_eq!(read.wait().unwrap(), counting(1000));
        assert_eq!(write.wait().unwrap(), counting(1000));
    });
}

#[test]
fn a_dropped_or_forgotten_transfer_frees_no_memory_that_is_in_use() {
    on_each_device(|rig| {
        const LEN: i32 = 1 << 20;
        for end in [drop, std::mem::forget] {
            let buffer = Buffer::zeroed(&rig.context, LEN as usize).unwrap();
            end(rig.queue.write(&buffer, counting(LEN)).start().unwrap());
            end(rig.queue.read(&buffer, vec![0; LEN as usize]).start().unwrap());
            // These would take the place of memory that was freed early.
            let successors = [vec![-1; LEN as usize], vec![-1; LEN as usize]];
            assert!(rig.contents(&buffer) == counting(LEN));
            assert!(successors.iter().flatten().all(|number| *number == -1));
        }
    });
}

#[test]
fn boxes_are_written_copied_and_read() {
    on_each_device(|rig| {
        let (queue, grid, other) = (&rig.queue, rig.buffer(&counting(12)), rig.buffer(&[0; 6]));
        assert_eq!(queue.read_to_vec(grid.rect([4, 3], [1, 1], [2, 2])).unwrap(), [5, 6, 9, 10]);
        assert_eq!(
            queue.read_to_vec(grid.rect([2, 2, 3], [1, 0, 1], [1, 2, 2])).unwrap(),
            [5, 7, 9, 11]
        );

        queue
            .copy(grid.rect([4, 3], [2, 0], [2, 2]), other.rect([3, 2], [1, 0], [2, 2]))
            .enqueue()
            .unwrap();
        assert_eq!(rig.contents(&other), [0, 2, 3, 0, 6, 7]);

        queue
            .write(other.rect([3, 2], [0, 0], [1, 2]), counting(8))
            .host_rect([4, 2], [1, 0])
            .wait()
            .unwrap();
        assert_eq!(rig.contents(&other), [1, 2, 3, 5, 6, 7]);

        let read =
            queue.read(other.rect([3, 2], [2, 0], [1, 2]), vec![0; 6]).host_rect([2, 3], [1, 1]);
        assert_eq!(read.start().unwrap().wait().unwrap(), [0, 0, 0, 3, 0, 7]);
    });
}

#[test]
fn a_sub_buffer_aliases_its_parent_and_outlives_it() {
    on_each_device(|rig| {
        let step = rig.device.mem_base_addr_align().unwrap() as usize / 32;
        let parent = rig.buffer(&counting(4 * step as i32));
        let inner = parent.sub_buffer(step..).unwrap().sub_buffer(step..step + 2).unwrap();
        let kernel = rig.kernel(INCREMENT, "increment");
        unsafe { rig.queue.launch(&kernel, 2, (&inner,)) }.enqueue().unwrap();

        let first = 2 * step as i32;
        assert_eq!(
            rig.contents(&parent)[2 * step - 1..][..4],
            [first - 1, first + 1, first + 2, first + 2]
        );
        assert_refused(
            rig.queue.copy(&inner, parent.slice(2 * step + 1..2 * step + 3)).wait(),
            &["overlap"],
        );
        assert_refused(parent.sub_buffer(1..), &["CL_DEVICE_MEM_BASE_ADDR_ALIGN"]);
        drop(parent);
        assert_eq!(rig.contents(&inner), [first + 1, first + 2]);
    });
}

#[test]
fn empty_commands_do_nothing() {
    on_each_device(|rig| {
        let (queue, buffer) = (&rig.queue, rig.buffer(&[1, 2]));
        assert_eq!(queue.read_to_vec(buffer.slice(2..)), Ok(vec![]));
        assert_eq!(queue.read_to_vec(buffer.rect([2, 1], [2, 1], [0, 0])), Ok(vec![]));
        queue.write(buffer.slice(..0), vec![]).start().unwrap().wait().unwrap();
        queue.copy(buffer.slice(..0), buffer.slice(..0)).wait().unwrap();
        assert_eq!(rig.contents(&buffer), [1, 2]);

        assert!(queue.map_write(buffer.slice(1..1)).wait().unwrap().is_empty());
        assert_refused(Buffer::from_slice(&rig.context, &[(); 4]), &["size of zero"]);
    });
}

#[test]
fn an_empty_buffer_takes_every_command_and_is_a_null_pointer() {
    on_each_device(|rig| {
        let (context, queue, nulls) = (&rig.context, &rig.queue, rig.buffer(&[0]));
        let kernel = rig.kernel(
            "kernel void count(global float* x, global int* nulls) { *nulls += !x; }",
            "count",
        );
        let empties = [
            Buffer::<f32>::from_slice(context, &[]),
            Buffer::zeroed(context, 0),
            unsafe { Buffer::uninit(context, 0) },
            Buffer::from_owner(context, Vec::new(), MemFlags::empty()),
            rig.buffer(&[1.0]).sub_buffer(1..),
            rig.buffer::<[u8; 3]>(&[]).cast(),
        ];
        for empty in empties.map(Result::unwrap) {
            assert_eq!(
                (empty.is_empty(), empty.size(), rig.contents(&empty)),
                (true, Ok(0), vec![])
            );
            queue
                .write(&empty, cl_runtime::Pinned::zeroed(queue, 0).unwrap())
                .start()
                .unwrap()
                .wait()
                .unwrap();
            queue.copy(&empty, &empty.sub_buffer(..).unwrap()).wait().unwrap();
            assert!(queue.map_mut(&empty).start().unwrap().wait().unwrap().is_empty());
            unsafe { queue.launch(&kernel, 1, (&empty, &nulls)) }.enqueue().unwrap();
            assert_refused(queue.write(&empty, [1.0]).wait(), &["1 elements"]);
        }
        assert_eq!(rig.contents(&nulls), [6]);
        if let Some(shared) = rig.if_supported(cl_runtime::Svm::<f32>::zeroed(context, 0)) {
            unsafe { queue.launch(&kernel, 1, (&shared, &nulls)) }.enqueue().unwrap();
            assert_eq!((queue.read_to_vec(&shared), rig.contents(&nulls)), (Ok(vec![]), vec![7]));
        }
    });
}

#[test]
fn sizes_that_overflow_or_do_not_fit_are_refused() {
    const MAX: usize = usize::MAX;
    on_each_device(|rig| {
        let (queue, buffer) = (&rig.queue, rig.buffer(&[0u64; 8]));
        assert_refused(Buffer::<u64>::zeroed(&rig.context, MAX / 4), &["overflows"]);
        assert_refused(
            Buffer::<u8>::zeroed(&rig.context, MAX / 4),
            &["CL_DEVICE_MAX_MEM_ALLOC_SIZE"],
        );
        assert_refused(queue.read_to_vec(buffer.slice(4..9)), &["4..9", "8 elements"]);
        assert_refused(queue.read_to_vec(buffer.slice(..=MAX)), &["not inside"]);
        assert_refused(queue.read(&buffer, [0; 7]).wait(), &["7 elements", "8"]);
        assert_refused(queue.copy(&buffer, buffer.slice(1..)).wait(), &["cannot copy"]);
        assert_refused(
            queue.read_to_vec(buffer.rect([MAX / 2 + 2, 2], [0, 0], [1, 1])),
            &["does not fit"],
        );
        assert_refused(queue.read_to_vec(buffer.rect([4, 2], [MAX, 0], [2, 1])), &["not inside"]);
        let corner = || queue.read(buffer.rect([4, 2], [0, 0], [2, 2]), [0; 4]);
        assert_refused(corner().host_rect([4, 2], [0, 0]).wait(), &["does not fit 4"]);
        assert_refused(corner().host_rect([2, 2], [1, 0]).wait(), &["not inside"]);
        assert_refused(
            Buffer::with_flags(&rig.context, &[0], MemFlags::USE_HOST_PTR),
            &["CL_MEM_USE_HOST_PTR"],
        );
    });
}

#[test]
fn a_barrier_and_a_marker_order_an_out_of_order_queue() {
    on_each_device(|rig| {
        let queue = rig.out_of_order_queue().unwrap_or_else(|| rig.new_queue());
        let (kernel, x) = (rig.kernel(INCREMENT, "increment"), rig.buffer(&[0; 256]));
        for _ in 0..20 {
            unsafe { queue.launch(&kernel, 256, (&x,)) }.enqueue().unwrap();
            queue.barrier().enqueue().unwrap();
        }
        let all_done = queue.marker().event().unwrap();
        assert_eq!(rig.queue.read(&x, [0; 256]).after(&all_done).wait().unwrap(), [20; 256]);
    });
}

#[test]
fn a_sub_buffer_is_made_after_the_slice_of_its_parent_has_gone() {
    on_each_device(|rig| {
        // The allocator gives a vector of this size back to the system, so a late read would crash.
        let parent = rig.buffer(&vec![1u32; 16 << 20]);
        assert_eq!(rig.contents(&parent.sub_buffer(..4).unwrap()), [1; 4]);
    });
}

#[test]
fn a_read_follows_a_finish_or_a_barrier_of_an_out_of_order_queue() {
    on_each_device(|rig| {
        let Some(queue) = rig.out_of_order_queue() else { return };
        let (data, zero) = (rig.buffer(&[0]), rig.buffer(&[0]));
        queue.copy(&rig.buffer(&[7]), &data).enqueue().and_then(|()| queue.finish()).unwrap();
        assert_eq!(queue.read_to_vec(&data).unwrap(), [7]);
        queue.copy(&zero, &data).enqueue().and_then(|()| queue.barrier().enqueue()).unwrap();
        assert_eq!(queue.read_to_vec(&data).unwrap(), [0]);
    });
}
