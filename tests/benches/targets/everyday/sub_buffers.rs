//! Making a sub-buffer of a buffer's second half, reading its tail, and dropping it.

use opencl3::memory::CL_MEM_READ_WRITE;
use opencl3::types::CL_BLOCKING;

use super::bindings::Binding;
use super::race::{PIXEL_BYTES, Race, Tail};

pub fn run(race: &Race<'_>) {
    let race = &Race::new(race.bindings, race.size.in_long_batches());
    let (bindings, half, pattern) = (race.bindings, race.size.bytes(), &race.pattern[..]);
    let tail_start = half - PIXEL_BYTES;

    let (queue, parent) = (&bindings.ours, bindings.our_buffer(2 * half));
    queue.write(parent.slice(half..), pattern).wait().unwrap();
    let ours = |_: &[u8]| {
        let part = parent.sub_buffer(half..).unwrap();
        queue.read(part.slice(tail_start..), Tail::default()).wait().unwrap()
    };

    let (queue, mut parent) = (&bindings.opencl3, bindings.opencl3_buffer(2 * half));
    unsafe { queue.enqueue_write_buffer(&mut parent, CL_BLOCKING, half, pattern, &[]) }.unwrap();
    let opencl3 = |_: &[u8]| unsafe {
        let part = parent.create_sub_buffer(CL_MEM_READ_WRITE, half, half).unwrap();
        let mut tail = Tail::default();
        queue.enqueue_read_buffer(&part, CL_BLOCKING, tail_start, &mut tail, &[]).unwrap();
        tail
    };

    let parent = bindings.ocl_buffer(2 * half);
    parent.write(pattern).offset(half).enq().unwrap();
    let ocl = |_: &[u8]| {
        let (part, mut tail) = (parent.create_sub_buffer(None, half, half), Tail::default());
        part.unwrap().read(&mut tail[..]).offset(tail_start).enq().unwrap();
        tail
    };

    race.lives(
        "sub_buffer_life",
        "sub-buffer made, used and dropped",
        &[(Binding::Ours, &ours), (Binding::Opencl3, &opencl3), (Binding::Ocl, &ocl)],
    );
}
