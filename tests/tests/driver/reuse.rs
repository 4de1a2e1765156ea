//! Memory that a context keeps after its drop, and gives to a later allocation.

use std::ffi::c_void;

use cl_runtime::types::MemFlags;
use cl_runtime::{Buffer, Context, Image, RawHandle, Svm, kind};

use crate::bad_driver::with_fault;
use crate::faults::*;
use crate::images::RGBA8;
use crate::rig::*;

/// The elements of the smallest buffer that every driver keeps.
pub const LEN: usize = 64 << 10;
const BYTES: usize = 4 * LEN;

/// The handle, without lending it.
fn address(memory: &impl RawHandle<kind::Mem>) -> *mut c_void {
    memory.handle_to_query()
}

/// A buffer of zeros, whose memory has just held other bytes.
pub fn reused(rig: &Rig) -> Buffer<u32> {
    drop(rig.buffer(&vec![7u32; LEN]));
    Buffer::zeroed(&rig.context, LEN).unwrap()
}

#[test]
fn reused_memory_of_each_kind_shows_nothing_of_its_past() {
    on_each_device_without(&[KEEPS_NOTHING], |rig| {
        let (context, queue, sevens) = (&rig.context, &rig.queue, vec![7u32; LEN]);
        let first = address(&rig.buffer(&sevens));
        assert_eq!(context.kept_bytes(), BYTES);
        let bytes = Buffer::<u8>::zeroed(context, BYTES).unwrap();
        assert_eq!((address(&bytes), context.kept_bytes()), (first, 0));
        assert!(rig.contents(&bytes) == vec![0; BYTES]);
        queue.fill(&bytes, 7).wait().unwrap();
        drop(bytes);
        let unwritten = unsafe { Buffer::<u32>::uninit(context, LEN) }.unwrap();
        assert!(address(&unwritten) == first && rig.contents(&unwritten) == vec![0; LEN]);

        let first = address(&Image::from_slice(context, RGBA8, [256, 256], &sevens).unwrap());
        let image = Image::<u32>::zeroed(context, RGBA8, [256, 256]).unwrap();
        assert!(address(&image) == first && queue.read_to_vec(&image).unwrap() == vec![0; LEN]);

        let Some(shared) = rig.if_supported(Svm::<u32>::zeroed(context, 3)) else { return };
        queue.fill(&shared, 7).enqueue().unwrap();
        drop(shared);
        assert_eq!(context.kept_bytes(), 12);
        assert_eq!(queue.read_to_vec(&Svm::<u32>::zeroed(context, 3).unwrap()).unwrap(), [0; 3]);
    });
}

#[test]
fn memory_is_reused_only_for_the_same_size_flags_and_shape() {
    on_each_device_without(&[KEEPS_NOTHING], |rig| {
        let context = &rig.context;
        for _ in 0..2 {
            for flags in [MemFlags::READ_WRITE, MemFlags::READ_ONLY, MemFlags::WRITE_ONLY] {
                for len in [LEN + 1, LEN] {
                    let buffer = Buffer::<u32>::zeroed_with_flags(context, len, flags).unwrap();
                    assert_eq!((buffer.size(), buffer.flags()), (Ok(4 * len), Ok(flags)));
                }
            }
            for shape @ [width, _] in [[256, 256], [512, 128]] {
                assert_eq!(Image::<u32>::zeroed(context, RGBA8, shape).unwrap().width(), Ok(width));
            }
            assert_eq!(context.kept_bytes(), 8 * BYTES + 12);
        }
    });
}

#[test]
fn reused_memory_waits_for_the_commands_of_its_earlier_owner() {
    on_each_device_without(&[KEEPS_NOTHING], |rig| {
        let kernel = rig.slow_kernel();
        let still_written = || {
            let earlier = Buffer::zeroed(&rig.context, LEN).unwrap();
            kernel.write(&rig.queue, &earlier, 7, LONG / 4);
            address(&earlier)
        };
        let first_of = |buffer: &Buffer<u32>| {
            rig.queue.finish().unwrap();
            rig.contents(buffer)[0]
        };
        still_written();
        assert_eq!(first_of(&rig.buffer(&vec![1; LEN])), 1);
        type Use<'a> = &'a dyn Fn(&Buffer<u32>);
        let first_uses: [Use<'_>; 4] = [
            &|buffer| assert_eq!(rig.contents(buffer)[0], 0),
            &|buffer| assert_eq!(rig.new_queue().read_to_vec(buffer).unwrap()[0], 0),
            &|buffer| rig.new_queue().fill(buffer, 0).wait().unwrap(),
            &|buffer| _ = RawHandle::<kind::Mem>::raw_handle(buffer),
        ];
        for first_use in first_uses {
            // The context forgets its idle spares, and the queue of the last round ends.
            settled(|| [true, false].map(|is_frugal| rig.context.set_frugal(is_frugal)));
            let (earlier, later) = (still_written(), Buffer::zeroed(&rig.context, LEN).unwrap());
            assert_eq!(address(&later), earlier);
            first_use(&later);
            assert_eq!(first_of(&later), 0);
        }
    });
}

#[test]
fn with_several_queues_memory_is_reused_only_once_its_commands_have_ended() {
    on_each_device_without(&[KEEPS_NOTHING, GATES_DEADLOCK], |rig| {
        let (brake, other, earlier) = (rig.brake(), rig.new_queue(), reused(rig));
        let last = other.fill(&earlier, 7).after(&brake).event().unwrap();
        drop(earlier);
        let unrelated = Buffer::<u32>::zeroed(&rig.context, LEN).unwrap();
        assert_eq!((rig.contents(&unrelated)[0], rig.context.kept_bytes()), (0, BYTES));
        brake.release();
        last.wait().and_then(|()| other.finish()).unwrap();
        let later = Buffer::<u32>::zeroed(&rig.context, LEN).unwrap();
        assert_eq!((rig.contents(&later)[0], rig.context.kept_bytes()), (0, 0));
    });
}

#[test]
fn memory_that_was_lent_or_that_a_gate_holds_is_not_kept() {
    on_each_device_without(&[KEEPS_NOTHING, GATES_DEADLOCK], |rig| {
        RawHandle::<kind::Mem>::raw_handle(&reused(rig));
        assert_eq!(rig.context.kept_bytes(), 0);
        RawHandle::<kind::Mem>::raw_handle(&reused(rig).sub_buffer(..1).unwrap());
        assert_eq!(rig.context.kept_bytes(), 0);
        let gate = rig.gate();
        rig.queue.fill(&reused(rig), 7).after(&gate).enqueue().unwrap();
        assert_eq!(rig.context.kept_bytes(), 0);
        gate.complete().unwrap();
    });
}

#[test]
fn kept_memory_stays_near_the_programs_peak_and_goes_when_the_program_is_idle() {
    const MIB: usize = 1 << 20;
    let rig = Rig::new(cl_runtime::Device::best().unwrap());
    if KEEPS_NOTHING.rules_out(&rig.device) {
        return;
    }
    for size in (40..60).map(|it| it * MIB) {
        drop(Buffer::<u8>::zeroed(&rig.context, size).unwrap());
        assert!((size..=size + 256 * MIB).contains(&rig.context.kept_bytes()));
    }
    alone(|| until(|| rig.context.kept_bytes() == 0));
}

#[test]
fn a_frugal_context_keeps_nothing() {
    on_each_device_without(&[KEEPS_NOTHING], |rig| {
        drop(reused(rig));
        rig.context.set_frugal(true);
        assert_eq!(rig.context.kept_bytes(), 0);
        assert_eq!((rig.contents(&reused(rig))[0], rig.context.kept_bytes()), (0, 0));
        rig.context.set_frugal(false);
        drop(reused(rig));
        assert_eq!(rig.context.kept_bytes(), BYTES);
    });
}

#[test]
fn a_full_device_gets_back_what_any_context_keeps() {
    with_fault("full", &[NEEDS_ITS_NAME], |rig| {
        let contexts = [&rig.context, &Context::new(&rig.device).unwrap()];
        for round in 0..6 {
            // The device has room for these two buffers, and no spare has their size.
            let context = contexts[round % 3 / 2];
            drop([(); 2].map(|()| Buffer::<u32>::zeroed(context, LEN + round).unwrap()));
            let kept = contexts.map(Context::kept_bytes);
            assert_eq!(kept[0] + kept[1], 8 * (LEN + round));
        }
    });
}

#[test]
fn kept_memory_is_given_back_while_a_gate_holds_an_unrelated_command() {
    with_fault("full", &[NEEDS_ITS_NAME], |rig| {
        let two = |len| [(); 2].map(|()| Buffer::<u32>::zeroed(&rig.context, len).unwrap());
        drop(two(LEN));
        let gate = rig.gate();
        rig.queue.marker().after(&gate).enqueue().unwrap();
        let _others = two(LEN + 1);
        assert_eq!(rig.context.kept_bytes(), 0);
    });
}
