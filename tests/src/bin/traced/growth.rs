//! Much of one thing. Each scenario waits for the test once it is set up.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use cl_property_tests::raw::check;
use cl_runtime::RawHandle;
use cl_sys::*;

use crate::rig::{self, Rig};
use crate::scenarios::{end_by, wait_for_the_test};

fn set_up() -> Rig {
    let rig = Rig::new();
    // The first launch compiles.
    rig.launch(1);
    rig.finish();
    wait_for_the_test("");
    rig
}

/// Launches on an out-of-order queue, each behind a gate of its own.
fn held_launches(rig: &mut Rig, count: usize) -> Vec<[cl_event; 2]> {
    rig.queue = rig.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let gates = (0..count).map(|_| rig.new_gate());
    gates.map(|gate| [gate, rig.launch_with_event(&[gate])]).collect()
}

/// Launches with callbacks, which end one by one and last to first.
pub fn callbacks(count: usize) {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn count_call(_: cl_event, _: i32, _: *mut c_void) {
        CALLS.fetch_add(1, Ordering::SeqCst);
    }
    let mut rig = set_up();
    for (called, [gate, event]) in held_launches(&mut rig, count).into_iter().rev().enumerate() {
        check(unsafe { clSetEventCallback(event, CL_COMPLETE, Some(count_call), null_mut()) });
        check(unsafe { clSetUserEventStatus(gate, CL_COMPLETE) });
        while CALLS.load(Ordering::SeqCst) == called {
            std::thread::sleep(Duration::from_micros(1));
        }
    }
    rig.finish();
}

/// Waits for ten of many launches, one at a time, and is killed.
pub fn wait_for_a_few(count: usize) {
    let mut rig = set_up();
    for [gate, event] in &held_launches(&mut rig, count)[count / 2..][..10] {
        check(unsafe { clSetUserEventStatus(*gate, CL_COMPLETE) });
        check(unsafe { clWaitForEvents(1, event) });
    }
    end_by("kill");
}

/// Launches each of many kernels, and after each lets go of another queue, as the C++ bindings do.
pub fn kernels(count: usize) {
    let rig = set_up();
    let other = rig.new_queue(0);
    for _ in 0..count {
        let kernel = std::mem::ManuallyDrop::new(rig.new_kernel("increment"));
        rig::launch(rig.queue, kernel.raw_handle(), &[], null_mut());
        check(unsafe { clRetainCommandQueue(other) | clReleaseCommandQueue(other) });
    }
    rig.finish();
}
