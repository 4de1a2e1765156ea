//! Writing this process's shared memory.

use std::fs::File;
use std::io;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use crate::home;
use crate::shared::{self, SEGMENT_EXTENSION, Segment, Text};
use crate::system::{self, HostNs};

/// How long the program waits for a tool that has stopped reading, before records are dropped.
const PATIENCE_NS: HostNs = 2_000_000_000;

/// This many records at most share one reading of the clock, by which their commands had ended.
const RECORDS_PER_READING: u64 = 64;

/// The rows and the text that are kept back for `(other)`.
const SPARE_ROWS: usize = 1000;
const SPARE_TEXT: usize = 1 << 16;

/// A [`shared::Record`] before it is written.
#[derive(Clone, Copy, Default)]
pub struct Record {
    pub row: u32,
    pub variant: Option<u16>,
    pub queue: u32,
    pub thread: u32,
    pub is_by_chance: bool,
    pub size: u64,
    pub host: [HostNs; 2],
}

#[derive(Clone, Copy)]
pub enum Outcome {
    /// With QUEUED, START and END.
    Complete([u64; 3]),
    Failed,
    Refused,
}

pub fn create() -> io::Result<(Names, Ring)> {
    // A process that calls `exec` keeps its id.
    let name = format!("{}-{}.{SEGMENT_EXTENSION}", std::process::id(), system::now());
    let file = File::create_new(home::path(&name))?;
    // SAFETY: the mapping is large enough and lives for good, and any bytes are a valid `Segment`.
    let segment: &Segment = unsafe { system::share(file, size_of::<Segment>())?.cast().as_ref() };

    let mut names = Names { segment, text_len: 0 };
    let program = std::env::current_exe().unwrap_or_default();
    names.set(&segment.program, &program.file_name().unwrap_or_default().to_string_lossy());
    segment.pid.store(std::process::id(), Relaxed);
    segment.rank.store(shared::rank().map_or(-1, i64::from), Relaxed);
    segment.is_ready.store(1, Release);
    Ok((names, Ring { segment, written: 0, published: 0, room_until: 0, is_abandoned: false }))
}

/// The writer of rows and their text.
pub struct Names {
    pub segment: &'static Segment,
    text_len: usize,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowName {
    pub name: String,
    pub kind: &'static str,
    pub device_name: String,
    pub device: usize,
}

impl Names {
    pub fn has_room_for(&self, row: &RowName) -> bool {
        let text_len = self.text_len + row.name.len() + row.device_name.len();
        self.segment.row_count.load(Relaxed) as usize + SPARE_ROWS < self.segment.rows.len()
            && text_len + SPARE_TEXT < self.segment.text.len()
    }

    pub fn add_row(&mut self, name: &RowName) -> Option<u32> {
        let index = self.segment.row_count.load(Relaxed);
        let row = self.segment.rows.get(index as usize)?;
        self.set(&row.name, &name.name);
        self.set(&row.kind, name.kind);
        self.set(&row.device_name, &name.device_name);
        row.device.store(name.device as u64, Relaxed);
        self.segment.row_count.store(index + 1, Release);
        Some(index)
    }

    fn set(&mut self, field: &Text, text: &str) {
        let start = self.text_len;
        for (cell, byte) in self.segment.text[start..].iter().zip(text.bytes()) {
            cell.store(byte, Relaxed);
            self.text_len += 1;
        }
        field.start.store(start as u32, Relaxed);
        field.len.store((self.text_len - start) as u32, Relaxed);
    }
}

/// The writer of records.
pub struct Ring {
    segment: &'static Segment,
    written: u64,
    published: u64,
    room_until: u64,
    /// The tool let us wait in vain, and has not read since.
    is_abandoned: bool,
}

impl Ring {
    /// The tool sees it by the next [`publish`](Self::publish).
    #[inline]
    pub fn push(&mut self, record: &Record, outcome: Outcome) {
        if self.written >= self.room_until && !self.wait_for_room() {
            self.segment.dropped.fetch_add(1, Relaxed);
            return;
        }
        let slot = &self.segment.ring[self.written as usize % self.segment.ring.len()];
        let (code, stamps) = match outcome {
            Outcome::Complete(stamps) => (shared::outcome::COMPLETE, stamps),
            Outcome::Failed => (shared::outcome::FAILED, [0; 3]),
            Outcome::Refused => (shared::outcome::REFUSED, [0; 3]),
        };
        slot.row.store(record.row, Relaxed);
        slot.variant.store(record.variant.unwrap_or(shared::NO_VARIANT), Relaxed);
        slot.queue.store(record.queue, Relaxed);
        slot.thread.store(record.thread, Relaxed);
        slot.outcome.store(code, Relaxed);
        slot.is_by_chance.store(record.is_by_chance.into(), Relaxed);
        slot.size.store(record.size, Relaxed);
        slot.host.iter().zip(record.host).for_each(|(cell, ns)| cell.store(ns, Relaxed));
        slot.stamps.iter().zip(stamps).for_each(|(cell, ns)| cell.store(ns, Relaxed));
        self.written += 1;
        if self.written - self.published >= RECORDS_PER_READING {
            self.publish();
        }
    }

    pub fn publish(&mut self) {
        let (ring, now) = (&self.segment.ring, system::now());
        for number in std::mem::replace(&mut self.published, self.written)..self.written {
            ring[number as usize % ring.len()].seen_by.store(now, Relaxed);
        }
        self.segment.written.store(self.written, Release);
    }

    #[cold]
    fn wait_for_room(&mut self) -> bool {
        self.publish();
        let deadline = system::now() + PATIENCE_NS;
        loop {
            let read = self.segment.read.load(Acquire);
            self.room_until = read.saturating_add(self.segment.ring.len() as u64);
            let has_room = self.written < self.room_until;
            let is_hopeless = self.is_abandoned || self.segment.is_closed.load(Relaxed) != 0;
            if has_room || is_hopeless || system::now() > deadline {
                self.is_abandoned = !has_room;
                return has_room;
            }
            std::thread::sleep(Duration::from_micros(500));
        }
    }
}
