//! Writing and reading the right half of each row of a buffer.

use std::cell::RefCell;

use opencl3::types::CL_BLOCKING;

use super::bindings::Binding;
use super::race::{PIXEL_BYTES, Race, RoundTrip};

pub fn run(race: &Race<'_>) {
    let (bindings, row, rows) = (race.bindings, race.size.width * PIXEL_BYTES, race.size.height);
    let (pitch, bytes) = (2 * row, 2 * row * rows);
    let (origin, host_origin, region) = ([row, 0, 0], [0; 3], [row, rows, 1]);

    let (queue, buffer) = (&bindings.ours, &bindings.our_buffer(bytes));
    let rect = || buffer.rect([pitch, rows], [row, 0], [row, rows]);
    let ours = RoundTrip::new(
        Binding::Ours,
        |host| _ = queue.write(rect(), host).wait().unwrap(),
        |host| _ = queue.read(rect(), host).wait().unwrap(),
    );

    let (queue, buffer) = (&bindings.opencl3, &RefCell::new(bindings.opencl3_buffer(bytes)));
    // The two calls take the same eleven arguments.
    macro_rules! in_opencl3 {
        ($call:ident, $buffer:expr) => {
            |host| unsafe {
                let [at, from, size] = [&origin, &host_origin, &region].map(|it| it.as_ptr());
                let host = host.as_mut_ptr().cast();
                queue
                    .$call($buffer, CL_BLOCKING, at, from, size, pitch, 0, row, 0, host, &[])
                    .unwrap();
            }
        };
    }
    let opencl3 = RoundTrip::new(
        Binding::Opencl3,
        in_opencl3!(enqueue_write_buffer_rect, &mut buffer.borrow_mut()),
        in_opencl3!(enqueue_read_buffer_rect, &buffer.borrow()),
    );

    let buffer = &bindings.ocl_buffer(bytes);
    let rect = || buffer.cmd().rect(origin, host_origin, region, pitch, 0, row, 0);
    let ocl = RoundTrip::new(
        Binding::Ocl,
        |host| rect().write(&host[..]).enq().unwrap(),
        |host| rect().read(&mut host[..]).enq().unwrap(),
    );

    race.round_trips("rect", ["rect written", "rect read"], &[ours, opencl3, ocl]);
}
