//! Enqueues each command that the device has, and prints the kind, name and bytes that it expects.

use std::ptr::{null, null_mut};

use cl_property_tests::raw::{check, made};
use cl_runtime::RawHandle;
use cl_sys::*;

use crate::rig::{BYTES, Rig};

/// Calls the function on the rig's queue, with no wait list and no event.
macro_rules! enqueue {
    ($rig:ident, $row:literal, $bytes:expr, $function:ident($($argument:expr),*)) => {{
        check(unsafe { $function($rig.queue, $($argument,)* 0, null(), null_mut()) });
        println!("{},{}", $row, $bytes);
    }};
}

const ORIGIN: *const usize = [0usize; 3].as_ptr();
const REGION: *const usize = [4usize, 3, 1].as_ptr();
const PATTERN: *const c_void = [0u32; 4].as_ptr().cast();

pub fn run() {
    let (rig, mut memory) = (Rig::new(), [0u8; BYTES]);
    let host = memory.as_mut_ptr().cast();
    buffers(&rig, host);
    if rig.is_at_least(1, 2) && rig.device.image_support().unwrap() {
        images(&rig, host);
    }
    if rig.is_at_least(2, 0) && rig.device.svm_capabilities().is_ok_and(|it| !it.is_empty()) {
        shared_memory(&rig, host);
    }
    rig.finish();
}

fn buffers(rig: &Rig, host: *mut c_void) {
    let (one, other, kernel) = (rig.buffer, rig.new_buffer(), rig.kernel.raw_handle());
    enqueue!(rig, "kernel,increment", 0, clEnqueueTask(kernel));
    enqueue!(rig, "write,write buffer", 100, clEnqueueWriteBuffer(one, CL_FALSE, 4, 100, host));
    enqueue!(rig, "read,read buffer", 200, clEnqueueReadBuffer(one, CL_TRUE, 4, 200, host));
    enqueue!(rig, "copy,copy buffer", 300, clEnqueueCopyBuffer(one, other, 4, 8, 300));
    enqueue!(
        rig,
        "write,write buffer rect",
        12,
        clEnqueueWriteBufferRect(one, CL_TRUE, ORIGIN, ORIGIN, REGION, 8, 0, 8, 0, host)
    );
    enqueue!(
        rig,
        "read,read buffer rect",
        12,
        clEnqueueReadBufferRect(one, CL_TRUE, ORIGIN, ORIGIN, REGION, 8, 0, 8, 0, host)
    );
    enqueue!(
        rig,
        "copy,copy buffer rect",
        12,
        clEnqueueCopyBufferRect(one, other, ORIGIN, ORIGIN, REGION, 8, 0, 8, 0)
    );
    let address = made(|status| unsafe {
        clEnqueueMapBuffer(
            rig.queue,
            one,
            CL_TRUE,
            CL_MAP_READ,
            0,
            500,
            0,
            null(),
            null_mut(),
            status,
        )
    });
    println!("map,map buffer,500");
    enqueue!(rig, "unmap,unmap", 500, clEnqueueUnmapMemObject(one, address));
    check(unsafe { clEnqueueBarrier(rig.queue) });
    println!("sync,barrier,0");
    if rig.is_at_least(1, 2) {
        enqueue!(rig, "fill,fill buffer", 400, clEnqueueFillBuffer(one, PATTERN, 4, 8, 400));
        enqueue!(
            rig,
            "copy,migrate",
            2 * BYTES,
            clEnqueueMigrateMemObjects(2, [one, other].as_ptr(), 0)
        );
        enqueue!(rig, "sync,marker", 0, clEnqueueMarkerWithWaitList());
        enqueue!(rig, "sync,barrier", 0, clEnqueueBarrierWithWaitList());
    }
}

fn images(rig: &Rig, host: *mut c_void) {
    let format =
        cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNSIGNED_INT8 };
    let shape = cl_image_desc {
        image_type: CL_MEM_OBJECT_IMAGE2D,
        image_width: 8,
        image_height: 8,
        ..unsafe { std::mem::zeroed() }
    };
    let context = rig.context.raw_handle();
    let [one, other] = [(); 2].map(|()| {
        made(|status| unsafe { clCreateImage(context, 0, &format, &shape, null_mut(), status) })
    });
    enqueue!(
        rig,
        "write,write image",
        48,
        clEnqueueWriteImage(one, CL_TRUE, ORIGIN, REGION, 0, 0, host)
    );
    enqueue!(
        rig,
        "read,read image",
        48,
        clEnqueueReadImage(one, CL_TRUE, ORIGIN, REGION, 0, 0, host)
    );
    enqueue!(rig, "fill,fill image", 48, clEnqueueFillImage(one, PATTERN, ORIGIN, REGION));
    enqueue!(rig, "copy,copy image", 48, clEnqueueCopyImage(one, other, ORIGIN, ORIGIN, REGION));
    enqueue!(
        rig,
        "copy,copy image to buffer",
        48,
        clEnqueueCopyImageToBuffer(one, rig.buffer, ORIGIN, REGION, 0)
    );
    enqueue!(
        rig,
        "copy,copy buffer to image",
        48,
        clEnqueueCopyBufferToImage(rig.buffer, one, 0, ORIGIN, REGION)
    );
    let address = made(|status| unsafe {
        clEnqueueMapImage(
            rig.queue,
            one,
            CL_TRUE,
            CL_MAP_READ,
            ORIGIN,
            REGION,
            &mut 0,
            &mut 0,
            0,
            null(),
            null_mut(),
            status,
        )
    });
    println!("map,map image,48");
    enqueue!(rig, "unmap,unmap", 48, clEnqueueUnmapMemObject(one, address));
}

fn shared_memory(rig: &Rig, host: *mut c_void) {
    let shared = unsafe { clSVMAlloc(rig.context.raw_handle(), CL_MEM_READ_WRITE, BYTES, 0) };
    enqueue!(rig, "fill,fill svm", 600, clEnqueueSVMMemFill(shared, PATTERN, 4, 600));
    enqueue!(rig, "copy,copy svm", 700, clEnqueueSVMMemcpy(CL_TRUE, shared, host, 700));
    enqueue!(rig, "map,map svm", 800, clEnqueueSVMMap(CL_TRUE, CL_MAP_READ, shared, 800));
    enqueue!(rig, "unmap,unmap svm", 800, clEnqueueSVMUnmap(shared));
    enqueue!(rig, "unmap,free svm", 0, clEnqueueSVMFree(1, &shared.cast_const(), None, null_mut()));
}
