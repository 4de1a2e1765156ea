//! Large transfers, which go through pinned memory. A layer makes a CPU driver look like a GPU that gains by that.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Instant;

use cl_property_tests::skip;
use cl_runtime::bytemuck::cast_slice;
use cl_runtime::types::{CommandType, MemFlags};
use cl_runtime::{Buffer, Error, Image, Pinned, Profiler, Svm};

use crate::bad_driver::{count_of_layer, with_fault};
use crate::faults::*;
use crate::images::RGBA8;
use crate::rig::*;

/// A little over the 8 MiB from which any GPU is tried, and no whole number of pieces.
const LEN: usize = (2 << 20) + 1001;

fn numbers(len: usize) -> Vec<u32> {
    // A prime period shows a misplaced piece, and is quick to make in a debug build.
    let mut numbers = Vec::from_iter(1..=10_007).repeat(len.div_ceil(10_007));
    numbers.truncate(len);
    numbers
}

/// A staged transfer is a copy to the driver.
fn is_staged(rig: &Rig, buffer: &Buffer<u32>) -> bool {
    let read = rig.queue.read(buffer, vec![0; buffer.len()]).start().unwrap();
    let command = read.event().command_type();
    read.wait().unwrap();
    command == Ok(CommandType::COPY_BUFFER)
}

/// Runs the test with a buffer of [`numbers`], once enough has been moved for the context to settle on a way.
fn after_first_transfers(fault: &str, test: impl Fn(&Rig, &Buffer<u32>)) {
    if thread::available_parallelism().unwrap().get() == 1 {
        return skip("one core stages nothing");
    }
    with_fault(fault, &[NEEDS_ITS_NAME], |rig| {
        let (buffer, mut host) = (Buffer::zeroed(&rig.context, LEN).unwrap(), numbers(LEN));
        for _ in 0..8 {
            rig.queue.write(&buffer, &host).wait().unwrap();
            rig.queue.read(&buffer, &mut host).wait().unwrap();
        }
        assert!(host == numbers(LEN));
        test(rig, &buffer);
    });
}

#[test]
fn a_gpu_that_loses_by_staging_goes_back_to_plain_transfers() {
    after_first_transfers("slow-pinned", |rig, buffer| assert!(!is_staged(rig, buffer)));
}

#[test]
fn a_gpu_that_gains_stages_all_but_pinned_memory_and_a_frugal_context() {
    after_first_transfers("slow-plain", |rig, buffer| {
        assert!(is_staged(rig, buffer));
        let pinned =
            rig.queue.read(buffer, Pinned::zeroed(&rig.queue, LEN).unwrap()).start().unwrap();
        assert_eq!(pinned.event().command_type(), Ok(CommandType::READ_BUFFER));
        rig.context.set_frugal(true);
        assert!(!is_staged(rig, buffer) && rig.contents(buffer) == numbers(LEN));
    });
}

#[test]
fn every_kind_of_transfer_arrives_whole_and_is_refused_as_a_plain_one() {
    after_first_transfers("nvidia", |rig, buffer| {
        let (context, queue, data) = (&rig.context, &rig.queue, numbers(LEN));
        assert!(is_staged(rig, buffer) && rig.contents(&rig.buffer(&data)) == data);
        assert!(queue.read_to_vec(buffer.slice(7..)).unwrap() == data[7..]);
        let bytes = &cast_slice::<u32, u8>(&data)[3..];
        assert!(rig.contents(&rig.buffer(bytes)) == bytes);
        assert!(
            pollster::block_on(queue.read(buffer, vec![0; LEN]).start().unwrap()).unwrap() == data
        );
        // From the 200th on, a small read lands in pinned memory.
        for start in 0..210 {
            assert_eq!(
                queue.read_to_vec(buffer.slice(start..start + 3)).unwrap(),
                data[start..start + 3]
            );
        }

        let (size @ [width, height, depth], outer) = ([1000, 700, 3], [1003, 702, 4]);
        let host = numbers(outer.iter().product());
        let rows = (0..depth)
            .flat_map(|z| (0..height).map(move |y| 1 + outer[0] * (y + 2 + outer[1] * (z + 1))));
        let (mut tight, mut inset) = (Vec::new(), vec![0; host.len()]);
        for row in rows.map(|start| start..start + width) {
            tight.extend_from_slice(&host[row.clone()]);
            inset[row.clone()].copy_from_slice(&host[row]);
        }
        let whole = Buffer::<u32>::zeroed(context, 1024 + host.len()).unwrap();
        let part = whole.sub_buffer(1024..).unwrap();
        let rect = || part.rect(outer, [1, 2, 1], size);
        queue.write(rect(), &host).host_rect(outer, [1, 2, 1]).wait().unwrap();
        assert!(
            rig.contents(&whole)[1024..] == inset && queue.read_to_vec(rect()).unwrap() == tight
        );
        let image = Image::from_slice(context, RGBA8, [width, height * depth], &tight).unwrap();
        assert!(queue.read_to_vec(&image).unwrap() == tight);
        let volume = Image::zeroed(context, RGBA8, size).unwrap();
        queue.write(&volume, tight).start().unwrap().wait().unwrap();
        assert!(
            queue.read(&volume, vec![0; host.len()]).host_rect(outer, [1, 2, 1]).wait().unwrap()
                == inset
        );
        if let Some(shared) = rig.if_supported(Svm::zeroed(context, LEN + 1)) {
            queue.write(shared.slice(1..), &data).wait().unwrap();
            assert!(queue.read_to_vec(&shared).unwrap() == [&[0], &data[..]].concat());
        }

        let hidden = Buffer::with_flags(context, &data, MemFlags::HOST_NO_ACCESS).unwrap();
        assert!(queue.read_to_vec(&hidden).is_err() && queue.write(&hidden, &data).wait().is_err());
        let guard = queue.map(buffer).wait().unwrap();
        assert!(matches!(queue.write(buffer, vec![0; LEN]).wait(), Err(Error::Busy { .. })));
        assert!(matches!(queue.read_to_vec(buffer), Err(Error::Busy { .. })) && *guard == data);
    });
}

#[test]
fn beside_a_busy_queue_a_transfer_needs_no_copy_on_the_device() {
    after_first_transfers("slow-plain", |rig, buffer| {
        let (other, queue, data) = (rig.new_queue(), &rig.queue, numbers(LEN + 1));
        // On a slow machine, the context may learn in the meantime that an earlier marker has ended.
        let keep_busy = || other.marker().enqueue().unwrap();
        // The later rounds have earned pinned memory for a whole transfer.
        let rounds = [1, 0].repeat(8).into_iter().map(|start| {
            let expected = &data[start..][..LEN];
            let (to_write, to_read) = (expected.to_vec(), vec![0; LEN]);
            keep_busy();
            let write = queue.write(buffer, to_write).start().unwrap();
            keep_busy();
            let read = queue.read(buffer, to_read).start().unwrap();
            let commands = [write.event(), read.event()].map(|event| event.command_type().unwrap());
            assert!(read.wait().unwrap() == expected && write.wait().is_ok());
            commands
        });
        assert!(rounds.eq([[CommandType::WRITE_BUFFER, CommandType::READ_BUFFER]; 16]));
        let before = count_of_layer("slow_transfers");
        keep_busy();
        assert!(rig.contents(buffer) == data[..LEN] && count_of_layer("slow_transfers") == before);
        other.finish().unwrap();
        assert!(is_staged(rig, buffer));
    });
}

#[test]
fn a_staged_transfer_keeps_its_place_in_the_queue() {
    after_first_transfers("slow-plain", |rig, buffer| {
        let (queue, kernel, mut expected) = (&rig.queue, rig.slow_kernel(), numbers(LEN));
        let write = queue.write(buffer, vec![5; LEN]).start().unwrap();
        queue.fill(buffer.slice(2..), 6).enqueue().unwrap();
        let first = queue.read(buffer, vec![0; LEN]).start().unwrap();
        drop(queue.write(buffer, expected.clone()).start().unwrap());
        kernel.write(queue, buffer, 7, LONG);
        drop(queue.read(buffer, vec![0; LEN]).start().unwrap());
        let second = queue.read(buffer, vec![0; LEN]).start().unwrap();
        queue.fill(buffer, 8).enqueue().unwrap();
        assert_eq!(second.event().command_type(), Ok(CommandType::COPY_BUFFER));
        let second = second.wait().unwrap();
        expected[..2].copy_from_slice(&[7, second[1]]);
        assert!(
            second == expected
                && first.wait().unwrap() == [&[5, 5], &vec![6; LEN - 2][..]].concat()
        );
        write.wait().unwrap();

        // Another thread's commands come before or after a transfer, and never in its middle.
        let is_over = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| {
                for value in (0..).take_while(|_| !is_over.load(Ordering::Relaxed)) {
                    queue.fill(buffer, value).wait().unwrap();
                }
            });
            let ends = [(); 5].map(|()| {
                queue.write(buffer, vec![u32::MAX; LEN]).wait().unwrap();
                let seen = rig.contents(buffer);
                seen[0] == seen[LEN - 1]
            });
            is_over.store(true, Ordering::Relaxed);
            assert_eq!(ends, [true; 5]);
        });
    });
}

#[test]
fn a_staged_transfer_is_one_command_whose_time_includes_the_bus() {
    // While the ways are still being tried, every other transfer crosses this bus plainly, at 8 ns a byte.
    if thread::available_parallelism().unwrap().get() == 1 {
        return skip("one core stages nothing");
    }
    with_fault("slow-plain", &[NEEDS_ITS_NAME, CONSTANT_TIMESTAMPS], |rig| {
        let (queue, profiler, data) = (&rig.queue, Profiler::new(), numbers(4 * LEN));
        let (buffer, on_the_bus) =
            (Buffer::zeroed(&rig.context, data.len()).unwrap(), 8 * 16 * LEN as u128);
        profiler.attach(queue).unwrap();
        let began = Instant::now();
        let write = queue.write(&buffer, data.clone()).start().unwrap();
        let read = queue.read(&buffer, vec![0; data.len()]).start().unwrap();
        queue.finish().unwrap();
        let rows = profiler.finish().unwrap().commands;
        for (event, name) in [(write.event(), "write buffer"), (read.event(), "read buffer")] {
            assert_eq!(event.command_type(), Ok(CommandType::COPY_BUFFER));
            let time = event.timestamps().unwrap().running().unwrap().as_nanos();
            assert!((on_the_bus..began.elapsed().as_nanos()).contains(&time), "{time} ns");
            let row = rows.iter().find(|row| row.name == name).unwrap();
            assert_eq!(
                (row.count, row.bytes, row.times.total.as_nanos()),
                (1, 16 * LEN as u64, time)
            );
        }
        assert!(rows.len() == 2 && read.wait().unwrap() == data);
    });
}
