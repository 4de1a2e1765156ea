//! Mapping a buffer, copying all of its bytes in or out, and unmapping it.

use std::ptr::null_mut;
use std::slice;

use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION, ClMem};
use opencl3::types::CL_BLOCKING;

use super::bindings::Binding;
use super::race::{Race, RoundTrip};

pub fn run(race: &Race<'_>) {
    let (bindings, bytes) = (race.bindings, race.size.bytes());

    let (queue, buffer) = (&bindings.ours, &bindings.our_buffer(bytes));
    let ours = RoundTrip::new(
        Binding::Ours,
        |host| queue.map_write(buffer).wait().unwrap().copy_from_slice(host),
        |host| host.copy_from_slice(&queue.map(buffer).wait().unwrap()),
    );

    let (queue, buffer) = (&bindings.opencl3, &bindings.opencl3_buffer(bytes));
    let while_mapped = |flags, touch: &mut dyn FnMut(&mut [u8])| unsafe {
        let mut start = null_mut();
        queue.enqueue_map_buffer(buffer, CL_BLOCKING, flags, 0, bytes, &mut start, &[]).unwrap();
        touch(slice::from_raw_parts_mut(start.cast(), bytes));
        queue.enqueue_unmap_mem_object(buffer.get(), start, &[]).unwrap();
    };
    let opencl3 = RoundTrip::new(
        Binding::Opencl3,
        |host| while_mapped(CL_MAP_WRITE_INVALIDATE_REGION, &mut |it| it.copy_from_slice(host)),
        |host| while_mapped(CL_MAP_READ, &mut |it| host.copy_from_slice(it)),
    );

    let buffer = &bindings.ocl_buffer(bytes);
    let ocl = RoundTrip::new(
        Binding::Ocl,
        |host| unsafe { buffer.map().write_invalidate().enq() }.unwrap().copy_from_slice(host),
        |host| host.copy_from_slice(&unsafe { buffer.map().read().enq() }.unwrap()),
    );

    race.round_trips("map", ["mapped and written", "mapped and read"], &[ours, opencl3, ocl]);
}
