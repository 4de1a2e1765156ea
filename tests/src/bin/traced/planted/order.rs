//! Two commands on one buffer, with and without an order between them.

use std::ptr::{null, null_mut};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use cl_property_tests::raw::{check, made};
use cl_runtime::RawHandle;
use cl_sys::*;

use super::{fill, wait_list};
use crate::named;
use crate::rig::{Rig, status_of};

/// Writes the first 64 bytes of the rig's buffer, and gives the event.
fn produce(rig: &Rig, queue: cl_command_queue) -> cl_event {
    let (buffer, one, mut event) = (rig.buffer, [1u8].as_ptr().cast(), null_mut());
    named! { "other", check(unsafe { clEnqueueFillBuffer(queue, buffer, one, 1, 0, 64, 0, null(), &mut event) }) };
    event
}

/// Reads the bytes 32 to 96 of the rig's buffer.
fn consume(rig: &Rig, queue: cl_command_queue, after: &[cl_event]) {
    let (from, to, (count, list)) = (rig.buffer, rig.new_buffer(), wait_list(after));
    named! { "site", check(unsafe { clEnqueueCopyBuffer(queue, from, to, 32, 0, 64, count, list, null_mut()) }) };
}

pub fn across_queues(rig: &Rig, way: &str, is_buggy: bool) {
    static HAS_CALLED_BACK: AtomicBool = AtomicBool::new(false);
    extern "C" fn note(_: cl_event, _: i32, _: *mut c_void) {
        HAS_CALLED_BACK.store(true, SeqCst);
    }

    let (first, second) = (rig.queue, rig.new_queue(0));
    // The buggy twin does the same with a command that comes too early.
    let (decoy, written) = (fill(first, rig.new_buffer(), 0, 4, &[]), produce(rig, first));
    let (event, queue) = if is_buggy { (decoy, rig.new_queue(0)) } else { (written, first) };
    let mut after = Vec::new();
    unsafe {
        check(clFlush(first));
        match way {
            "wait-list" => after.push(event),
            "finish" => check(clFinish(queue)),
            "wait" => check(clWaitForEvents(1, &event)),
            "poll" => while status_of(event) != CL_COMPLETE {},
            "blocking" => {
                let (from, mut to) = (rig.new_buffer(), [0u8; 4]);
                let to = to.as_mut_ptr().cast();
                check(clEnqueueReadBuffer(queue, from, 1, 0, 4, to, 0, null(), null_mut()));
            }
            "callback" => {
                check(clSetEventCallback(event, CL_COMPLETE, Some(note), null_mut()));
                while !HAS_CALLED_BACK.load(SeqCst) {
                    std::thread::yield_now();
                }
            }
            "thread" => {
                let address = event.expose_provenance();
                let event = move || std::ptr::with_exposed_provenance_mut(address);
                check(std::thread::spawn(move || clWaitForEvents(1, &event())).join().unwrap());
            }
            "gate" => after.push(rig.new_gate()),
            _ => panic!("no way is called {way}"),
        }
        consume(rig, second, &after);
        if way == "gate" {
            check(clWaitForEvents(1, &event));
            check(clSetUserEventStatus(after[0], CL_COMPLETE));
        }
        check(clFinish(second));
    }
}

pub fn in_one_queue(rig: &Rig, way: &str, is_buggy: bool) {
    let queue = rig.new_queue(rig.out_of_order());
    let (_, mut marker) = (produce(rig, queue), null_mut());
    unsafe {
        check(match (way, is_buggy) {
            ("barrier", false) => clEnqueueBarrierWithWaitList(queue, 0, null(), null_mut()),
            ("old-barrier", false) => clEnqueueBarrier(queue),
            _ => clEnqueueMarkerWithWaitList(queue, 0, null(), &mut marker),
        });
        consume(rig, queue, &Vec::from_iter((way == "marker" && !is_buggy).then_some(marker)));
        check(clFinish(queue));
    }
}

/// Two queues that nothing orders. Only the buggy twin has bytes that both touch.
pub fn on_other_bytes(rig: &Rig, way: &str, is_buggy: bool) {
    let (first, second, buffer) = (rig.queue, rig.new_queue(0), rig.buffer);
    let (context, overlap) = (rig.context.raw_handle(), usize::from(is_buggy));
    let (data, none) = ([7u8; 256].as_ptr().cast(), null_mut());
    unsafe {
        match way {
            "sub-buffer" => {
                let half = [512usize, 512].as_ptr().cast();
                let half = made(|status| clCreateSubBuffer(buffer, 0, 0x1220, half, status));
                named! { "other", clEnqueueWriteBuffer(first, buffer, 0, 448, 64 + overlap, data, 0, null(), none) };
                named! { "site", clEnqueueWriteBuffer(second, half, 0, 0, 64, data, 0, null(), none) };
            }
            "rect" => {
                let (zero, right, size) = ([0; 3], [8 - overlap, 0, 0], [8, 4, 1]);
                let (zero, right, size) = (zero.as_ptr(), right.as_ptr(), size.as_ptr());
                named! { "other", clEnqueueWriteBufferRect(first, buffer, 0, zero, zero, size, 16, 0, 0, 0, data, 0, null(), none) };
                named! { "site", clEnqueueWriteBufferRect(second, buffer, 0, right, zero, size, 16, 0, 0, 0, data, 0, null(), none) };
            }
            "image" => {
                let format = cl_image_format {
                    image_channel_order: CL_RGBA,
                    image_channel_data_type: CL_UNORM_INT8,
                };
                let format = (&raw const format).cast_mut();
                let image = made(|status| {
                    clCreateImage2D(context, 0, format, 8, 8, 0, none.cast(), status)
                });
                let (zero, right, size) = ([0; 3], [4 - overlap, 0, 0], [4, 4, 1]);
                let (zero, right, size) = (zero.as_ptr(), right.as_ptr(), size.as_ptr());
                named! { "other", clEnqueueWriteImage(first, image, 0, zero, size, 0, 0, data, 0, null(), none) };
                named! { "site", clEnqueueWriteImage(second, image, 0, right, size, 0, 0, data, 0, null(), none) };
            }
            _ => panic!("no way is called {way}"),
        }
        check(clFinish(second));
    }
}
