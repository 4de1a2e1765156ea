//! What the layer knows of the program's objects. A forked child inherits this knowledge with the
//! objects.
//!
//! The lock here is the only one that outlives a fork. A fork waits for the lock, so no child finds
//! it held by a thread that is gone. Nothing calls the driver or takes another of our locks under
//! it.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem::ManuallyDrop;
use std::sync::{Mutex, MutexGuard};

use crate::driver::{Handle, Table};
use crate::inventory::Inventory;
use crate::system::{self, lock};

/// The most bytes of recent builds that are kept, so that a repeated build gets the id of the
/// first.
const MAX_RECENT_BYTES: usize = 8 << 20;
const MAX_RECENT_BUILDS: usize = 256;

/// An entry stays until its address is another object's, because an object outlives its last release.
pub struct Objects {
    /// The queues that have profiling only because of us.
    pub disguised: BTreeMap<Handle, Request>,
    /// The sizes of the mappings at each address, which is all that an unmap is given.
    mappings: BTreeMap<u64, Vec<u64>>,
    /// The queues that each command buffer was made for.
    pub command_buffers: BTreeMap<Handle, Vec<Handle>>,
    /// The id of the build, compilation or link that each program has had.
    pub builds: BTreeMap<Handle, u64>,
    /// The digest of the binaries that a program was made from.
    pub binaries: BTreeMap<Handle, u64>,
    /// The id, code and options of each recent build, with the latest first.
    recent_builds: VecDeque<(u64, Vec<u8>, Vec<u8>)>,
    /// For `--deep`, the offsets and sizes that have been written to each buffer.
    pub uploads: BTreeMap<Handle, BTreeSet<(usize, usize)>>,
    /// The inventory is filled only during a capture.
    pub inventory: Inventory,
    /// The table of hooks that each loader was given. Leak checkers in the traced program find them
    /// here.
    pub tables: Vec<&'static Table>,
}

/// What the program asked for, where that was a queue without profiling.
#[derive(Clone)]
pub enum Request {
    Flags,
    /// The list of properties with its final zero, or nothing for a null list.
    List(Vec<u64>),
}

static OBJECTS: Mutex<Objects> = Mutex::new(Objects {
    disguised: BTreeMap::new(),
    mappings: BTreeMap::new(),
    command_buffers: BTreeMap::new(),
    builds: BTreeMap::new(),
    binaries: BTreeMap::new(),
    recent_builds: VecDeque::new(),
    uploads: BTreeMap::new(),
    inventory: Inventory::new(),
    tables: Vec::new(),
});

impl Objects {
    /// Remembers a new mapping, and gives its size back.
    pub fn mapped(&mut self, address: u64, size: u64) -> u64 {
        self.mappings.entry(address).or_default().push(size);
        size
    }

    /// Forgets the latest mapping at this address, and gives its size.
    pub fn unmapped(&mut self, address: u64) -> u64 {
        let mut sizes = self.mappings.remove(&address).unwrap_or_default();
        let size = sizes.pop();
        self.mappings.extend((!sizes.is_empty()).then_some((address, sizes)));
        size.unwrap_or(0)
    }

    pub fn is_mapped(&self, address: u64) -> bool {
        let nearest = self.mappings.range(..=address).next_back();
        nearest.is_some_and(|(start, sizes)| sizes.iter().any(|size| address - start < *size))
    }

    /// Remembers a build. Gives its id, and whether an earlier build has that id too.
    pub fn note_build(&mut self, program: Handle, code: &[u8], options: &[u8]) -> (u64, bool) {
        let recent = &mut self.recent_builds;
        let earlier = recent.iter().position(|it| (&*it.1, &*it.2) == (code, options));
        let build = earlier
            .and_then(|index| recent.remove(index))
            .unwrap_or_else(|| (system::unique_id(), code.to_vec(), options.to_vec()));
        let (id, mut bytes) = (build.0, 0);
        recent.push_front(build);
        recent.truncate(MAX_RECENT_BUILDS);
        recent.retain(|(_, code, options)| {
            bytes += code.len() + options.len();
            bytes <= MAX_RECENT_BYTES
        });
        self.builds.insert(program, id);
        (id, earlier.is_some())
    }
}

type Guard = MutexGuard<'static, Objects>;

pub fn objects() -> Guard {
    lock(&OBJECTS)
}

thread_local! {
    /// The guard of `OBJECTS` during a fork. It has no destructor, so a thread can still fork while
    /// it ends.
    static HELD_FOR_FORK: Cell<Option<ManuallyDrop<Guard>>> = const { Cell::new(None) };
}

pub extern "C" fn lock_for_fork() {
    HELD_FOR_FORK.set(Some(ManuallyDrop::new(objects())));
}

pub extern "C" fn unlock_after_fork() {
    drop(HELD_FOR_FORK.take().map(ManuallyDrop::into_inner));
}
