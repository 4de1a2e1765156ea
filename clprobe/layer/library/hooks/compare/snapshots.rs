//! The files that hold copies of memory. They are used again, because a new file's pages cost more than
//! the copy does.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use crate::hooks::capture::json;
use crate::system::{self, Mapping};

/// Past this many bytes or files, the latest copies of the blocks that were used longest ago are forgotten.
const MOST_LATEST: Limit = Limit { bytes: 2 << 30, files: 2048 };
const MOST_SPARE: Limit = Limit { bytes: 1 << 30, files: 2048 };

struct Limit {
    bytes: usize,
    files: usize,
}

/// A copy of one block of memory.
pub struct Snapshot {
    mapping: Mapping,
    path: PathBuf,
    /// The file's name is a number.
    name: u64,
    /// No other contents that a file of this process has had have this number.
    version: u64,
    pub len: usize,
}

// SAFETY: the mapping belongs to no thread, and only a device writes to it.
unsafe impl Send for Snapshot {}
// SAFETY: as above.
unsafe impl Sync for Snapshot {}

impl Snapshot {
    pub fn start(&self) -> *mut u8 {
        self.mapping.start()
    }

    /// No device may still be writing to the snapshot.
    unsafe fn bytes(&self) -> &[u8] {
        // SAFETY: the mapping has that length, and the caller vouches that it does not change.
        unsafe { std::slice::from_raw_parts(self.start(), self.len) }
    }

    pub fn to_json(&self) -> String {
        json::object(&[("file", &json::text(&file_name(self.name))), ("version", &self.version)])
    }
}

/// A snapshot that a device may still write to must be leaked instead.
impl Drop for Snapshot {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        // SAFETY: no command uses the mapping.
        unsafe { self.mapping.unmap() };
    }
}

/// One thread cannot read as fast as the memory can be read.
fn are_equal(one: &[u8], other: &[u8]) -> bool {
    const FOR_ONE_THREAD: usize = 4 << 20;
    const MOST_THREADS: usize = 8;
    const HEAD: usize = 4096;
    if one.len() != other.len() || one.len() <= FOR_ONE_THREAD {
        return one == other;
    }
    let share = one.len().div_ceil(MOST_THREADS).max(FOR_ONE_THREAD);
    let parts = one.chunks(share).zip(other.chunks(share));
    // Most memory that changes at all changes everywhere.
    std::ptr::eq(one, other)
        || (one[..HEAD] == other[..HEAD]
            && system::all_in_parallel(parts, |(one, other)| one == other))
}

fn file_name(number: u64) -> String {
    format!("memory-{number}")
}

#[derive(Default)]
pub struct Snapshots {
    versions: u64,
    spare: VecDeque<Snapshot>,
    spare_bytes: usize,
    /// The latest copy of each block, with the number of its last use.
    latest: BTreeMap<u64, (Arc<Snapshot>, u64)>,
    latest_bytes: usize,
}

impl Snapshots {
    /// A file of this length in `folder`, whose contents are about to be replaced.
    pub fn take(&mut self, folder: &Path, len: usize) -> io::Result<Arc<Snapshot>> {
        self.versions += 1;
        let (name, version) = (self.versions, self.versions);
        let fitting = self.spare.iter().rposition(|spare| spare.len == len);
        if let Some(mut spare) = fitting.and_then(|index| self.spare.remove(index)) {
            (self.spare_bytes, spare.version) = (self.spare_bytes - len, version);
            return Ok(spare.into());
        }
        let path = folder.join(file_name(name));
        let mapping = Mapping::create(&path, len).or_else(|_| {
            // The disk may be full of files that we can do without.
            *self = Self { versions: self.versions, ..Self::default() };
            Mapping::create(&path, len).inspect_err(|_| _ = fs::remove_file(&path))
        })?;
        Ok(Snapshot { mapping, path, name, version, len }.into())
    }

    /// Gives up one use of a snapshot that no device writes to.
    pub fn give_back(&mut self, snapshot: Arc<Snapshot>) {
        let Some(snapshot) = Arc::into_inner(snapshot) else { return };
        self.spare_bytes += snapshot.len;
        self.spare.push_back(snapshot);
        while self.spare_bytes > MOST_SPARE.bytes || self.spare.len() > MOST_SPARE.files {
            self.spare_bytes -= self.spare.pop_front().map_or(self.spare_bytes, |it| it.len);
        }
    }

    /// Makes `new` the latest copy of its block. If the block has not changed, this gives the earlier copy
    /// in its place, which the reference may have already. No device may still be writing to `new`.
    pub unsafe fn settle(&mut self, block: u64, new: Arc<Snapshot>) -> Arc<Snapshot> {
        let earlier = self.forget(block);
        let (kept, other) = match earlier {
            // SAFETY: the earlier copy was settled, and the caller vouches for the new one.
            Some(earlier) if unsafe { are_equal(earlier.bytes(), new.bytes()) } => {
                (earlier, Some(new))
            }
            earlier => (new, earlier),
        };
        other.into_iter().for_each(|other| self.give_back(other));
        while (self.latest_bytes + kept.len > MOST_LATEST.bytes
            || self.latest.len() >= MOST_LATEST.files)
            && let Some((&oldest, _)) = self.latest.iter().min_by_key(|(_, (_, used))| *used)
        {
            self.forget(oldest).into_iter().for_each(|it| self.give_back(it));
        }
        self.latest_bytes += kept.len;
        self.latest.insert(block, (Arc::clone(&kept), self.versions));
        kept
    }

    fn forget(&mut self, block: u64) -> Option<Arc<Snapshot>> {
        let (snapshot, _) = self.latest.remove(&block)?;
        self.latest_bytes -= snapshot.len;
        Some(snapshot)
    }
}
