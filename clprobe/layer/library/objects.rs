//! What the layer knows of the program's objects. A forked child inherits this knowledge with the
//! objects.
//!
//! The lock here is the only one that outlives a fork. A fork waits for the lock, so no child finds
//! it held by a thread that is gone. Nothing calls the driver or takes another of our locks under
//! it.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::ManuallyDrop;
use std::sync::{Mutex, MutexGuard};

use crate::binaries::{BinaryId, Loaded};
use crate::driver::{Handle, Table};
use crate::inventory::Inventory;
use crate::recent_builds::{Input, RecentBuilds};
use crate::system::lock;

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
    /// The devices that each program's build in `builds` was for. A program has no entry while it is
    /// being built, nor after a link, whose code is no source.
    pub built_devices: BTreeMap<Handle, Vec<Handle>>,
    /// The programs that were made from binaries.
    pub binaries: BTreeMap<Handle, Loaded>,
    pub recent_builds: RecentBuilds,
    /// For `--deep`, the offsets and sizes that have been written to each buffer.
    pub uploads: BTreeMap<Handle, BTreeSet<(usize, usize)>>,
    /// The inventory is filled only if the plan copies, checks or replaces launches.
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
    built_devices: BTreeMap::new(),
    binaries: BTreeMap::new(),
    recent_builds: RecentBuilds::new(),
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

    pub fn has_mappings(&self) -> bool {
        !self.mappings.is_empty()
    }

    pub fn is_mapped(&self, address: u64) -> bool {
        let nearest = self.mappings.range(..=address).next_back();
        nearest.is_some_and(|(start, sizes)| sizes.iter().any(|size| address - start < *size))
    }

    /// Remembers a build. Gives its id, and whether an earlier build has that id too.
    pub fn note_build(&mut self, program: Handle, input: &Input) -> (u64, bool) {
        let (id, is_known) = self.recent_builds.add(input);
        self.builds.insert(program, id);
        (id, is_known)
    }

    /// Remembers which build has given a binary, if the program's latest build was for this device.
    pub fn note_binary(&mut self, program: Handle, device: Handle, binary: BinaryId) {
        let is_latest = self.built_devices.get(&program).is_some_and(|it| it.contains(&device));
        if let Some(id) = self.builds.get(&program).filter(|_| is_latest) {
            self.recent_builds.add_binary(*id, binary);
        }
    }

    /// What stands for the input of a build with `options`, if the program was made from binaries:
    /// the input of the build that gave them, or else their digest.
    pub fn input_of_loaded(&self, program: Handle, options: &[u8]) -> Option<Input> {
        let Loaded { digest, original_build, .. } = self.binaries.get(&program)?;
        let (code, options) = match original_build.and_then(|id| self.recent_builds.input_of(id)) {
            Some(original) => (original.code.clone(), original.options.clone()),
            None => (digest.to_le_bytes().into(), options.to_vec()),
        };
        Some(Input { code, options, hides_source: true })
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
