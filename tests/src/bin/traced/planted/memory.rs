//! Memory that the host and a command use at once.

use std::ptr::{null, null_mut};

use cl_property_tests::raw::{check, made};
use cl_runtime::RawHandle;
use cl_sys::*;

use super::fill;
use crate::named;
use crate::rig::{BYTES, Rig};

pub fn in_transfer(rig: &Rig, way: &str, is_buggy: bool) {
    let (queue, buffer, context, none) =
        (rig.queue, rig.buffer, rig.context.raw_handle(), null_mut());
    let mut host: *mut c_void = vec![7u8; BYTES].leak().as_mut_ptr().cast();
    unsafe {
        if way == "pinned" {
            let pinned =
                made(|it| clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, BYTES, null_mut(), it));
            host = made(|it| {
                clEnqueueMapBuffer(queue, pinned, 1, CL_MAP_WRITE, 0, BYTES, 0, null(), none, it)
            });
        }
        check(match way {
            "read" => {
                named! { "site", clEnqueueReadBuffer(queue, buffer, 0, 0, BYTES, host, 0, null(), none) }
            }
            _ => {
                named! { "site", clEnqueueWriteBuffer(queue, buffer, 0, 0, BYTES, host, 0, null(), none) }
            }
        });
        if is_buggy {
            *host.cast::<u8>().add(100) ^= 1;
        }
        match way {
            "never-waited" => std::process::exit(0),
            // The device changes the memory here, in the queue's order.
            "read-back" => {
                fill(queue, buffer, 0, BYTES, &[]);
                named! { "other", check(clEnqueueReadBuffer(queue, buffer, 0, 0, BYTES, host, 0, null(), none)) };
                rig.finish();
            }
            _ => named! { "other", check(clFinish(queue)) },
        }
        *host.cast::<u8>() ^= 1;
    }
}

pub fn mapped(rig: &Rig, way: &str, is_buggy: bool) {
    let (queue, buffer, other, none) = (rig.queue, rig.buffer, rig.new_buffer(), null_mut());
    let flags = if way == "for-reading" && !is_buggy { CL_MAP_READ } else { CL_MAP_WRITE };
    unsafe {
        let host = named! { "other", clEnqueueMapBuffer(queue, buffer, 1, flags, 0, 64, 0, null(), none, null_mut()) };
        let unmap = |queue| check(clEnqueueUnmapMemObject(queue, buffer, host, 0, null(), none));
        match (way, is_buggy) {
            ("unmap" | "unordered-unmap" | "launch", false) => unmap(queue),
            ("unordered-unmap", true) => unmap(rig.new_queue(0)),
            _ => {}
        }
        let (kernel, start) =
            (rig.kernel.raw_handle(), if way == "beside" && !is_buggy { 64 } else { 60 });
        check(match way {
            "launch" => named! { "site", clEnqueueTask(queue, kernel, 0, null(), none) },
            _ => {
                named! { "site", clEnqueueCopyBuffer(queue, buffer, other, start, 0, 8, 0, null(), none) }
            }
        });
    }
}
