//! Setting this process's shared memory up, and naming its rows.

use std::fs::File;
use std::io;
use std::sync::atomic::Ordering::{Relaxed, Release};

use clprobe_layer::protocol::{self, SEGMENT_EXTENSION, Segment, Text};

use crate::{folder, system};

/// The rows and the bytes of text that are kept back for the rows named `(other)`.
const SPARE_ROWS: usize = 1000;
const SPARE_TEXT: usize = 1 << 16;

pub fn create_segment() -> io::Result<Names> {
    // A process that calls `exec` keeps its id, so the file's name has the time too.
    let now = system::now();
    let file = File::create_new(folder::path(&format!(
        "{}-{now}.{SEGMENT_EXTENSION}",
        std::process::id()
    )))?;
    // SAFETY: the mapping is large enough and lives for good, and any bytes are a valid `Segment`.
    let segment: &Segment = unsafe { system::share(file, size_of::<Segment>())?.cast().as_ref() };

    let mut names = Names { segment, text_len: 0 };
    let program = std::env::current_exe().unwrap_or_default();
    names.set(&segment.program, &program.file_name().unwrap_or_default().to_string_lossy());
    segment.pid.store(std::process::id(), Relaxed);
    segment.rank.store(protocol::rank().map_or(-1, i64::from), Relaxed);
    segment.started_at.store(system::process_start().unwrap_or(now), Relaxed);
    segment.first_call_at.store(system::now(), Relaxed);
    segment.is_ready.store(1, Release);
    Ok(names)
}

/// The writer of rows and their text.
pub struct Names {
    pub segment: &'static Segment,
    text_len: usize,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowName {
    pub name: String,
    pub scope: &'static str,
    pub kind: &'static str,
    pub device: usize,
}

#[derive(Default)]
pub struct DeviceFacts {
    pub name: String,
    pub compute_units: u32,
    pub is_gpu: bool,
    pub shares_memory: bool,
    pub compiles_at_launch: bool,
}

impl Names {
    pub fn has_room_for(&self, row: &RowName, device: &DeviceFacts) -> bool {
        let text_len = self.text_len + row.name.len() + row.scope.len() + device.name.len();
        self.segment.row_count.load(Relaxed) as usize + SPARE_ROWS < self.segment.rows.len()
            && text_len + SPARE_TEXT < self.segment.text.len()
    }

    /// Whether rows may still be told apart by their scopes. Half of the room is kept for names.
    pub fn has_room_for_scopes(&self) -> bool {
        2 * (self.segment.row_count.load(Relaxed) as usize) < self.segment.rows.len()
            && 2 * self.text_len < self.segment.text.len()
    }

    pub fn add_row(&mut self, name: &RowName, device: &DeviceFacts) -> Option<u32> {
        let index = self.segment.row_count.load(Relaxed);
        let row = self.segment.rows.get(index as usize)?;
        self.set(&row.name, &name.name);
        self.set(&row.scope, name.scope);
        self.set(&row.kind, name.kind);
        self.set(&row.device_name, &device.name);
        row.compute_units.store(device.compute_units, Relaxed);
        row.is_gpu.store(device.is_gpu.into(), Relaxed);
        row.shares_memory.store(device.shares_memory.into(), Relaxed);
        row.compiles_at_launch.store(device.compiles_at_launch.into(), Relaxed);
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
