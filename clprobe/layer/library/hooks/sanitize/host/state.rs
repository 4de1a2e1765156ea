//! All that the checks know of a process, under one lock. No OpenCL call is made under that lock.

use std::collections::BTreeMap;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::{Mutex, Once};

use clprobe_layer::protocol::records::NO_SITE;

use super::conflicts::{Conflicts, Use};
use super::lives::Lives;
use super::memories::{Memories, Memory};
use super::order::{Id, Order, Past};
use super::transfers::Transfers;
use crate::driver::Handle;
use crate::system;
use crate::thread::Thread;

#[derive(Default)]
pub struct Host {
    pub order: Order,
    pub lives: Lives,
    pub memories: Memories,
    pub conflicts: Conflicts,
    pub transfers: Transfers,
    /// The commands whose uses are yet to come. A launch has the names and the memory of its arguments.
    pub open: BTreeMap<Id, Vec<(String, Memory)>>,
}

impl Host {
    /// Notes that the call at `site` has shown these commands to have ended.
    pub fn learn(&mut self, ended: &Past, site: u32) {
        self.order.learn(ended);
        self.transfers.settle(&self.order, site);
    }

    pub fn add_use(&mut self, root: Handle, it: Use) {
        if self.order.is_in_window(it.id) && self.memories.root_for(root, it.id).is_some() {
            self.conflicts.add(root, it, &self.order, self.open.is_empty());
        }
    }
}

/// A forked child starts afresh, because a thread that it lacks may hold the lock.
static CURRENT: AtomicPtr<Mutex<Host>> = AtomicPtr::new(null_mut());

/// Runs `work` under the lock, and then sends the errors that it has found.
pub fn with_host<T>(work: impl FnOnce(&mut Host) -> T) -> T {
    let mut host = system::lock(current());
    let result = work(&mut host);
    let mut faults = std::mem::take(&mut host.conflicts.faults);
    faults.append(&mut host.transfers.faults);
    drop(host);
    if let Some(thread) = faults.first().and_then(|_| Thread::current()) {
        faults.iter().for_each(|fault| fault.send(&thread.writer));
    }
    result
}

fn current() -> &'static Mutex<Host> {
    static HANDLERS: Once = Once::new();
    if CURRENT.load(Acquire).is_null() {
        HANDLERS.call_once(|| {
            system::pthread_atfork(do_nothing, do_nothing, forget);
            system::atexit(judge_the_rest);
        });
        let new = Box::into_raw(Box::default());
        if CURRENT.compare_exchange(null_mut(), new, AcqRel, Acquire).is_err() {
            // SAFETY: no other thread has seen this box.
            drop(unsafe { Box::from_raw(new) });
        }
    }
    // SAFETY: the box lives for good, and only a fork makes the pointer null again.
    unsafe { &*CURRENT.load(Acquire) }
}

extern "C" fn do_nothing() {}

extern "C" fn forget() {
    CURRENT.store(null_mut(), Release);
}

/// Judges the transfers that the program has never waited for. A signal's handler may end the program
/// while its thread holds the lock, so the lock is not waited for.
extern "C" fn judge_the_rest() {
    if current().try_lock().is_ok() {
        with_host(|host| host.transfers.give_up(&(0..usize::MAX).into(), NO_SITE));
    }
}
