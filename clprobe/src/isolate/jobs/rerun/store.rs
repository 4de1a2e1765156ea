//! The memory that a worker keeps from launch to launch, so that only what has changed is sent again.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use cl_runtime::Context;
use indexmap::IndexMap;
use memmap2::Mmap;

use crate::isolate::jobs::replay::files;
use crate::isolate::jobs::replay::memory::{Block, Form};
use crate::isolate::rerun::Snapshot;

const MOST_BYTES: usize = 2 << 30;
const MOST_ENTRIES: usize = 4096;

pub struct Store {
    /// The object of each block, and the snapshot that it is known to hold.
    blocks: Recent<u64, (Block, Option<Snapshot>)>,
    files: Recent<PathBuf, Rc<Mmap>>,
}

impl Store {
    pub fn new(device_bytes: u64) -> Self {
        let share = usize::try_from(device_bytes / 4).unwrap_or(usize::MAX);
        Self { blocks: Recent::new(share.min(MOST_BYTES)), files: Recent::new(MOST_BYTES) }
    }

    /// Takes out the object for a block, with the snapshot that it holds.
    pub fn take(
        &mut self,
        context: &Context,
        id: u64,
        form: Form,
    ) -> Result<(Block, Option<Snapshot>)> {
        match self.blocks.take(&id).filter(|(block, _)| block.form == form) {
            Some(kept) => Ok(kept),
            None => Ok((Block::new(context, form)?, None)),
        }
    }

    pub fn keep(&mut self, id: u64, bytes: usize, block: Block, holds: Option<Snapshot>) {
        self.blocks.keep(id, bytes, (block, holds));
    }

    /// The layer fills its files again and again, so their mappings are worth keeping.
    pub fn map(&mut self, file: &Path) -> Result<Rc<Mmap>> {
        let file = file.to_owned();
        let mapped = self.files.take(&file).map_or_else(|| files::map(&file).map(Rc::new), Ok)?;
        self.files.keep(file, mapped.len(), Rc::clone(&mapped));
        Ok(mapped)
    }
}

/// The values that were used last, up to a total size.
struct Recent<K, V> {
    entries: IndexMap<K, (V, usize)>,
    bytes: usize,
    most_bytes: usize,
}

impl<K: std::hash::Hash + Eq, V> Recent<K, V> {
    fn new(most_bytes: usize) -> Self {
        Self { entries: IndexMap::new(), bytes: 0, most_bytes }
    }

    fn take(&mut self, key: &K) -> Option<V> {
        let (value, bytes) = self.entries.shift_remove(key)?;
        self.bytes -= bytes;
        Some(value)
    }

    fn keep(&mut self, key: K, bytes: usize, value: V) {
        self.take(&key);
        while (self.bytes + bytes > self.most_bytes || self.entries.len() >= MOST_ENTRIES)
            && let Some((_, (_, oldest))) = self.entries.shift_remove_index(0)
        {
            self.bytes -= oldest;
        }
        self.bytes += bytes;
        self.entries.insert(key, (value, bytes));
    }
}
