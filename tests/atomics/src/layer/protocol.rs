//! The part of a segment that records pass through, small enough to be filled and used again.

#[path = "../../../../clprobe/layer/src/protocol/records.rs"]
pub mod records;

use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

pub use self::records::HostNs;

pub const CHUNKS: usize = 2;
/// Two records of one word.
pub const CHUNK_WORDS: usize = 4;

#[derive(Default)]
pub struct Segment {
    pub is_closed: AtomicU8,
    pub dropped: AtomicU64,
    pub progress: AtomicU64,
    pub order: AtomicU64,
    pub states: [AtomicU8; CHUNKS],
    pub chunks: [Chunk; CHUNKS],
}

#[derive(Default)]
pub struct Chunk {
    pub len: AtomicU32,
    pub thread: AtomicU32,
    pub slot: AtomicU32,
    pub words: [AtomicU64; CHUNK_WORDS],
}

pub mod chunk {
    pub const FREE: u8 = 0;
    pub const OPEN: u8 = 1;
    pub const FULL: u8 = 2;
}
