//! Which arguments each kernel has been given.

use std::collections::BTreeSet;

use clprobe_layer::protocol::records::{ArgumentSet, Created};
use rustc_hash::FxHashMap;

use crate::tracer::objects::MAX_OBJECTS;

/// By the kernel's address. An entry stays until the address is a new kernel's.
#[derive(Clone, Default)]
pub struct Kernels(FxHashMap<u64, BTreeSet<u64>>);

impl Kernels {
    pub fn add(&mut self, Created { object, parent, .. }: Created) {
        if self.0.len() >= MAX_OBJECTS {
            self.0.clear();
        }
        // A clone begins with the arguments of its original.
        match if parent == 0 { Some(BTreeSet::new()) } else { self.0.get(&parent).cloned() } {
            Some(arguments) => self.0.insert(object, arguments),
            None => self.0.remove(&object),
        };
    }

    pub fn set(&mut self, ArgumentSet { kernel, index }: ArgumentSet) {
        self.0.get_mut(&kernel).map(|arguments| arguments.insert(index));
    }

    /// The indices below `count` that have not been set. `None` for a kernel from before a fork.
    pub fn unset(&self, kernel: u64, count: u64) -> Option<Vec<u64>> {
        let arguments = self.0.get(&kernel)?;
        Some((0..count.min(1024)).filter(|index| !arguments.contains(index)).collect())
    }
}
