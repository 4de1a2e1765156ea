//! What the layer knows of the program's objects. A forked child inherits it, as it does the objects.
//!
//! This is the only lock that outlives a fork. A fork waits for it, so no child finds it held by a
//! thread that is gone. Nothing calls the driver or takes another lock under it.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::sync::{Mutex, MutexGuard};

use crate::driver::{Handle, Table};
use crate::fingerprint::Fingerprint;
use crate::system::lock;

/// An entry stays until its address is another object's, because an object outlives its last release.
pub struct Objects {
    /// The queues that have profiling only because of us.
    pub disguised: BTreeMap<Handle, Request>,
    /// The sizes of the mappings at each address, which is all that an unmap is given.
    pub mappings: BTreeMap<usize, Vec<u64>>,
    /// The queues that each command buffer was made for.
    pub command_buffers: BTreeMap<Handle, Vec<Handle>>,
    /// The programs that have been built, compiled or linked.
    pub programs: BTreeMap<Handle, Fingerprint>,
    /// One for each loader. Leak checkers in the traced program find them here.
    pub tables: Vec<&'static Table>,
}

/// What the program asked for, where that was a queue without profiling.
#[derive(Clone)]
pub enum Request {
    Flags,
    /// With its final zero. It is empty for a null list.
    List(Vec<u64>),
}

static OBJECTS: Mutex<Objects> = Mutex::new(Objects {
    disguised: BTreeMap::new(),
    mappings: BTreeMap::new(),
    command_buffers: BTreeMap::new(),
    programs: BTreeMap::new(),
    tables: Vec::new(),
});

type Guard = MutexGuard<'static, Objects>;

pub fn objects() -> Guard {
    lock(&OBJECTS)
}

thread_local! {
    /// It has no destructor, so a thread can still fork while it ends.
    static HELD_FOR_FORK: Cell<Option<ManuallyDrop<Guard>>> = const { Cell::new(None) };
}

pub extern "C" fn lock_for_fork() {
    HELD_FOR_FORK.set(Some(ManuallyDrop::new(objects())));
}

pub extern "C" fn unlock_after_fork() {
    drop(HELD_FOR_FORK.take().map(ManuallyDrop::into_inner));
}
