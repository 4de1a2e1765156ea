//! One process's shared memory. The program may have scribbled on it, so no index is trusted.

use std::fs::{self, File};
use std::ops::Deref;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use cl_runtime::profile::ledger::{Fingerprint, Variant};

use super::shared::{self, Record, Row, Text};

const SIZE: usize = size_of::<shared::Segment>();

pub struct Segment {
    file: File,
    memory: NonNull<shared::Segment>,
}

impl Segment {
    /// Maps the file and removes its name, once the layer has set it up.
    pub fn take(path: &Path) -> Option<Self> {
        let file = File::options().read(true).write(true).open(path).ok()?;
        if file.metadata().ok()?.len() != SIZE as u64 {
            return None;
        }
        let (access, descriptor) = (libc::PROT_READ | libc::PROT_WRITE, file.as_raw_fd());
        // SAFETY: the system chooses the address, so no memory in use is replaced.
        let memory =
            unsafe { libc::mmap(null_mut(), SIZE, access, libc::MAP_SHARED, descriptor, 0) };
        let memory = NonNull::new(memory.cast()).filter(|_| memory != libc::MAP_FAILED)?;
        let segment = Self { file, memory };
        (segment.is_ready.load(Acquire) != 0 && fs::remove_file(path).is_ok()).then_some(segment)
    }

    /// Whether a process still has it mapped.
    pub fn is_in_use(&self) -> bool {
        // SAFETY: the descriptor is open.
        unsafe { libc::flock(self.file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) != 0 }
    }

    pub fn text(&self, text: &Text) -> String {
        let [start, len] = [&text.start, &text.len].map(|number| number.load(Relaxed) as usize);
        let cells = self.text.get(start..start.saturating_add(len)).unwrap_or_default();
        String::from_utf8_lossy(&Vec::from_iter(cells.iter().map(|cell| cell.load(Relaxed)))).into()
    }

    pub fn rows(&self) -> &[Row] {
        self.rows.get(..self.row_count.load(Acquire) as usize).unwrap_or_default()
    }

    pub fn variant(&self, variant: &shared::Variant) -> Option<Variant> {
        let [global, local] = [&variant.global, &variant.local]
            .map(|sizes| sizes.each_ref().map(|it| it.load(Relaxed)));
        let dimensions = usize::from(variant.dimensions.load(Relaxed));
        if dimensions == 0 {
            return Some(Variant::transfer(global[0]));
        }
        let program = self.programs.get(usize::from(variant.program.load(Relaxed)))?;
        let options = program.options.iter().map(|cell| cell.load(Relaxed));
        let options = Vec::from_iter(options.take_while(|byte| *byte != 0));
        let program =
            Fingerprint::with_hash(program.hash.load(Relaxed), &String::from_utf8_lossy(&options));
        let local = local.get(..dimensions).filter(|_| local != [0; 3]);
        Some(Variant::launch(global.get(..dimensions)?, local, &program))
    }

    /// Visits the records that are new, and then gives their room back.
    pub fn drain(&self, mut visit: impl FnMut(&Record)) {
        let (read, written) = (self.read.load(Relaxed), self.written.load(Acquire));
        for number in (read..written).take(self.ring.len()) {
            visit(&self.ring[number as usize % self.ring.len()]);
        }
        self.read.store(written, Release);
    }

    /// Tells the layer to stop.
    pub fn close(&self) {
        self.is_closed.store(1, Relaxed);
    }
}

impl Deref for Segment {
    type Target = shared::Segment;

    fn deref(&self) -> &shared::Segment {
        // SAFETY: it is mapped until we are dropped, and any bytes are valid atomics.
        unsafe { self.memory.as_ref() }
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        // SAFETY: this is our mapping, and nothing borrows from it now.
        unsafe { libc::munmap(self.memory.as_ptr().cast(), SIZE) };
    }
}
