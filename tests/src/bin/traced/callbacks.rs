//! Callbacks that do more than set a flag.

use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use cl_property_tests::raw::check;
use cl_sys::*;

use crate::rig::{Rig, status_of};
use crate::scenarios::end_by;

static CALLS: AtomicU32 = AtomicU32::new(0);

fn until_called(times: u32) {
    while CALLS.load(Ordering::SeqCst) < times {
        std::thread::sleep(Duration::from_micros(10));
    }
}

/// Each launch's callback makes the next, ten in all.
pub fn chain() {
    extern "C" fn next(_: cl_event, _: i32, rig: *mut c_void) {
        if CALLS.fetch_add(1, Ordering::SeqCst) < 10 {
            unsafe {
                let event = (*rig.cast::<Rig>()).launch_with_event(&[]);
                check(clSetEventCallback(event, CL_COMPLETE, Some(next), rig));
                check(clFlush((*rig.cast::<Rig>()).queue));
            }
        }
    }
    let rig = Rig::new();
    next(null_mut(), 0, (&raw const rig).cast_mut().cast());
    until_called(11);
    end_by("_exit");
}

/// Polls one event under a lock that another event's callback is waiting for.
pub fn under_lock() {
    static POOL: Mutex<()> = Mutex::new(());
    extern "C" fn take_the_lock(_: cl_event, _: i32, _: *mut c_void) {
        CALLS.fetch_add(1, Ordering::SeqCst);
        drop(POOL.lock());
    }
    let rig = Rig::new();
    let ended = rig.launch_with_event(&[]);
    check(unsafe { clWaitForEvents(1, &ended) });
    let gate = rig.new_gate();
    let held = rig.launch_with_event(&[gate]);
    check(unsafe { clSetEventCallback(held, CL_SUBMITTED, Some(take_the_lock), null_mut()) });

    let (pool, queue, gate) =
        (POOL.lock(), rig.queue.expose_provenance(), gate.expose_provenance());
    let opener = std::thread::spawn(move || unsafe {
        check(clSetUserEventStatus(std::ptr::with_exposed_provenance_mut(gate), CL_COMPLETE));
        check(clFinish(std::ptr::with_exposed_provenance_mut(queue)));
    });
    until_called(1);
    assert_eq!(status_of(ended), CL_COMPLETE);
    drop(pool);
    opener.join().unwrap();
}
