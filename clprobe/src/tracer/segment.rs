//! One process's shared memory. The program may have scribbled on it, so no index is trusted.

use std::fs::{self, File};
use std::ops::Deref;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use clprobe_layer::protocol::{self, Row, Text};
use memmap2::MmapRaw;

pub struct Segment {
    file: File,
    memory: MmapRaw,
}

impl Segment {
    /// Maps the file and removes its name, once the layer has set it up.
    pub fn take(path: &Path) -> Option<Self> {
        let file = File::options().read(true).write(true).open(path).ok()?;
        let memory =
            MmapRaw::map_raw(&file).ok().filter(|it| it.len() == size_of::<protocol::Segment>())?;
        let segment = Self { file, memory };
        (segment.is_ready.load(Acquire) != 0 && fs::remove_file(path).is_ok()).then_some(segment)
    }

    /// Whether a traced process still has the segment mapped.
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

    /// Tells the layer to stop.
    pub fn close(&self) {
        self.is_closed.store(1, Relaxed);
    }
}

impl Deref for Segment {
    type Target = protocol::Segment;

    fn deref(&self) -> &protocol::Segment {
        // SAFETY: the mapping has that size, and any bytes are valid atomics.
        unsafe { &*self.memory.as_ptr().cast() }
    }
}
