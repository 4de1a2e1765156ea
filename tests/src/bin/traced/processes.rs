//! Programs of more than one process.

use std::process::Command;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

use cl_property_tests::raw::check;
use cl_sys::*;

use crate::rig::Rig;
use crate::scenarios::{end_by, launch};

/// Launches once, and then starts two children at once, which launch 20 and 300 times.
pub fn children() {
    launch(1, "finish", "return");
    let start = |count| {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["launch", count, "finish", "return"]).spawn().unwrap()
    };
    assert!(["20", "300"].map(start).iter_mut().all(|child| child.wait().unwrap().success()));
}

/// The parent launches 1 and 20 times, and in between a forked child 300 times, on the same queue.
pub fn fork() {
    let rig = Rig::new();
    rig.launch(1);
    rig.finish();
    let child = unsafe { libc::fork() };
    rig.launch(if child == 0 { 300 } else { 20 });
    rig.finish();
    if child == 0 {
        end_by("_exit");
    }
    assert_eq!(unsafe { libc::waitpid(child, null_mut(), 0) }, child);
}

/// Forks again and again while a thread asks about a queue. Each child asks too.
pub fn fork_during_calls() {
    static IS_OVER: AtomicBool = AtomicBool::new(false);
    let rig = Rig::new();
    let queue = rig.queue.expose_provenance();
    let ask = move || {
        let (queue, mut flags) = (std::ptr::with_exposed_provenance_mut(queue), 0u64);
        let out = (&raw mut flags).cast();
        check(unsafe { clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, 8, out, null_mut()) });
        flags as i32
    };
    let asker = std::thread::spawn(move || {
        while !IS_OVER.load(Ordering::Relaxed) {
            ask();
        }
    });
    for _ in 0..200 {
        let mut status = -1;
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::alarm(20);
                libc::_exit(ask());
            }
            libc::waitpid(child, &mut status, 0);
        }
        assert_eq!(status, 0, "the child hung, or saw our profiling");
    }
    IS_OVER.store(true, Ordering::Relaxed);
    asker.join().unwrap();
}

/// Becomes the user `nobody`, before or after its first call, and stays a while.
pub fn as_nobody(when: &str) {
    let ask = || unsafe { clGetPlatformIDs(0, null_mut(), &mut 0) };
    if when == "after" {
        ask();
    }
    check(unsafe { libc::setuid(65534) });
    ask();
    std::thread::sleep(std::time::Duration::from_secs(1));
}
