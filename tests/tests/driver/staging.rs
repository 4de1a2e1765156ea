//! Transfers through pinned chunks. `__staged_in` takes that way on drivers that have no use for it.

use cl_runtime::{Buffer, Pinned, Profiler};

use crate::faults::*;
use crate::rig::*;

#[test]
fn any_length_arrives_whole_in_any_pieces() {
    on_each_device(|rig| {
        let queues = [Some(rig.queue.clone()), rig.out_of_order_queue()];
        for queue in queues.into_iter().flatten() {
            for (threads, piece_size, len) in
                [(1, 8, 1), (1, 7, 30), (3, 8, 12), (3, 6, 100), (8, 64, 20)]
            {
                let (buffer, data) =
                    (rig.buffer(&vec![-1; len + 2]), Vec::from_iter(0..len as i32));
                let inner = buffer.slice(1..=len);
                queue.write(inner, &data).__staged_in(threads, piece_size).wait().unwrap();
                assert_eq!(rig.contents(&buffer), [&[-1], &data[..], &[-1]].concat());
                let read = queue.read(inner, vec![7; len]).__staged_in(threads, piece_size);
                assert_eq!(read.wait().unwrap(), data);
            }
        }
    });
}

#[test]
fn a_large_transfer_is_in_the_profile_with_all_of_its_bytes() {
    const LEN: u32 = 10_000_001;
    on_each_device(|rig| {
        let (queue, data) = (&rig.queue, Vec::from_iter(0..LEN));
        let buffer = Buffer::zeroed(&rig.context, data.len()).unwrap();
        let profiler = Profiler::new();
        profiler.attach(queue).unwrap();
        queue.write(&buffer, &data).staged().wait().unwrap();
        assert!(queue.read(&buffer, vec![0; data.len()]).staged().wait().unwrap() == data);
        let scope = cl_runtime::profile::scope("pinned");
        let pinned = Pinned::zeroed(queue, data.len()).unwrap();
        assert!(*queue.read(&buffer, pinned).staged().wait().unwrap() == *data);
        drop(scope);

        let rows = profiler.finish().unwrap().commands;
        assert_eq!(rows.len(), 3);
        let is_nvidia = rig.device.platform().name().unwrap() == "NVIDIA CUDA";
        let has_cores = std::thread::available_parallelism().unwrap().get() >= 4;
        for row in rows {
            assert_eq!(row.bytes, u64::from(LEN) * 4);
            assert_eq!(row.count > 1, is_nvidia && has_cores && row.scope.is_empty(), "{row:?}");
        }
    });
}

#[test]
fn it_is_refused_as_the_plain_transfer_is() {
    on_each_device(|rig| {
        let buffer = rig.buffer(&[0; 8]);
        let write = |len| rig.queue.write(&buffer, vec![1; len]).__staged_in(2, 4).wait();
        assert_refused(write(9), &["9 elements"]);
        let mapped = rig.queue.map(&buffer).wait().unwrap();
        assert_refused(write(8), &["mapped"]);
        assert_eq!(*mapped, [0; 8]);
        drop(mapped);
        let corner = rig.queue.read(buffer.rect([4, 2], [0, 0], [2, 2]), [1; 4]).__staged_in(2, 4);
        assert_eq!(corner.wait(), Ok([0; 4]));
    });
}

#[test]
fn more_transfers_than_blocks_wait_for_their_gates_and_keep_maps_away() {
    on_each_device_without(&[GATES_DEADLOCK], |rig| {
        let buffers = [(); 4].map(|()| rig.buffer(&[0; 64]));
        let (passes, fails) = (rig.gate(), rig.gate());
        let gates = [&fails, &passes, &passes, &passes].map(|gate| cl_runtime::Event::clone(gate));
        std::thread::scope(|scope| {
            let writes = [0, 1, 2, 3].map(|index| {
                let (buffer, gate) = (&buffers[index], &gates[index]);
                let thread = scope.spawn(move || {
                    let queue = rig.new_queue();
                    let write =
                        || queue.write(buffer, [1; 64]).after(gate).__staged_in(2, 16).wait();
                    std::iter::repeat_with(write)
                        .find(|it| !it.as_ref().is_err_and(|it| it.is_transient()))
                });
                let is_claimed = || {
                    let map = rig.new_queue().map(buffer).start();
                    map.is_err_and(|error| error.to_string().contains("another thread"))
                };
                until(|| index >= 2 || is_claimed());
                thread
            });
            fails.fail().and(passes.complete()).unwrap();
            assert_eq!(
                writes.map(|it| it.join().unwrap().unwrap().is_ok()),
                [false, true, true, true]
            );
        });
        assert_eq!(
            buffers.map(|buffer| rig.contents(&buffer).iter().sum::<i32>()),
            [0, 64, 64, 64]
        );
    });
}
