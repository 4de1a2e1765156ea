//! A transfer that is started and then awaited. A peer without futures waits for its event.

use std::cell::RefCell;
use std::mem::{swap, take};

use ocl::RwVec;
use opencl3::types::CL_NON_BLOCKING;
use pollster::block_on;

use super::bindings::Binding;
use super::race::{Race, RoundTrip};

pub fn run(race: &Race<'_>) {
    let (bindings, bytes) = (race.bindings, race.size.bytes());

    let (queue, buffer) = (&bindings.ours, &bindings.our_buffer(bytes));
    let ours = RoundTrip::new(
        Binding::Ours,
        |host| *host = block_on(async { queue.write(buffer, take(host)).start()?.await }).unwrap(),
        |host| *host = block_on(async { queue.read(buffer, take(host)).start()?.await }).unwrap(),
    );

    let (queue, buffer) = (&bindings.opencl3, &RefCell::new(bindings.opencl3_buffer(bytes)));
    let opencl3 = RoundTrip::new(
        Binding::Opencl3,
        |host| unsafe {
            let buffer = &mut *buffer.borrow_mut();
            let event = queue.enqueue_write_buffer(buffer, CL_NON_BLOCKING, 0, host, &[]);
            event.unwrap().wait().unwrap();
        },
        |host| unsafe {
            let event = queue.enqueue_read_buffer(&buffer.borrow(), CL_NON_BLOCKING, 0, host, &[]);
            event.unwrap().wait().unwrap();
        },
    );

    let buffer = &bindings.ocl_buffer(bytes);
    let ocl = RoundTrip::new(
        Binding::Ocl,
        |host| {
            let mut event = ocl::Event::empty();
            unsafe { buffer.write(&host[..]).block(false) }.enew(&mut event).enq().unwrap();
            event.wait_for().unwrap();
        },
        |host| {
            let mut event = ocl::Event::empty();
            unsafe { buffer.read(&mut host[..]).block(false) }.enew(&mut event).enq().unwrap();
            event.wait_for().unwrap();
        },
    );

    // ocl's futures need their memory in an `RwVec`, so the host's is swapped into one meanwhile.
    let (buffer, locked) = (&bindings.ocl_buffer(bytes), &RwVec::<u8>::new());
    let while_lent = |host: &mut Vec<u8>, transfer: &dyn Fn()| {
        swap(host, unsafe { &mut *locked.as_mut_ptr() });
        transfer();
        swap(host, unsafe { &mut *locked.as_mut_ptr() });
    };
    let write = || drop(buffer.write(locked).enq_async().unwrap().wait().unwrap());
    let read = || drop(buffer.read(locked).enq_async().unwrap().wait().unwrap());
    let future = RoundTrip::new(
        Binding::OclFuture,
        |host| while_lent(host, &write),
        |host| while_lent(host, &read),
    );

    let works = ["write, awaited", "read, awaited"];
    race.round_trips("awaited", works, &[ours, opencl3, ocl, future]);
}
