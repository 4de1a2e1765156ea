//! All that the checks know of a process, under one lock. No OpenCL call is made under that lock.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::sync::{LazyLock, Mutex, MutexGuard};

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

/// A fork waits for this lock, so that the child inherits a whole state with the objects.
static HOST: LazyLock<Mutex<Host>> = LazyLock::new(|| {
    system::pthread_atfork(lock_for_fork, unlock_in_parent, unlock_in_child);
    system::atexit(judge_the_rest);
    Mutex::default()
});

thread_local! {
    /// The guard of `HOST` during a fork. It has no destructor, so a thread can still fork while it ends.
    static HELD_FOR_FORK: Cell<Option<ManuallyDrop<MutexGuard<'static, Host>>>> = const { Cell::new(None) };
}

/// Runs `work` under the lock, and then sends the errors that it has found.
pub fn with_host<T>(work: impl FnOnce(&mut Host) -> T) -> T {
    let mut host = system::lock(&HOST);
    let result = work(&mut host);
    let mut faults = std::mem::take(&mut host.conflicts.faults);
    faults.append(&mut host.transfers.faults);
    drop(host);
    if let Some(thread) = faults.first().and_then(|_| Thread::current()) {
        faults.iter().for_each(|fault| fault.send(&thread.writer));
    }
    result
}

extern "C" fn lock_for_fork() {
    HELD_FOR_FORK.set(Some(ManuallyDrop::new(system::lock(&HOST))));
}

extern "C" fn unlock_in_parent() {
    drop(HELD_FOR_FORK.take().map(ManuallyDrop::into_inner));
}

/// The parent's transfers use the parent's memory, so the child may change its own copy.
extern "C" fn unlock_in_child() {
    if let Some(mut host) = HELD_FOR_FORK.take().map(ManuallyDrop::into_inner) {
        host.transfers.stop_watching();
    }
}

/// Judges the transfers that the program has never waited for. A signal's handler may end the program
/// while its thread holds the lock, so the lock is not waited for.
extern "C" fn judge_the_rest() {
    if HOST.try_lock().is_ok() {
        with_host(|host| host.transfers.give_up(&(0..usize::MAX).into(), NO_SITE));
    }
}
