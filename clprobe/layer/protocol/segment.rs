//! The memory that one process shares with the tool.

use std::sync::atomic::{AtomicI64, AtomicU8, AtomicU32, AtomicU64};

use super::Function;

/// Every field is atomic, so a program that scribbles here cannot cause undefined behaviour in the
/// tool. It starts as zeros. Counts are not records, so they are exact whatever becomes of those.
#[repr(C)]
pub struct Segment {
    /// Set once `pid`, `rank`, `program` and the two times are.
    pub is_ready: Flag,
    /// Set by the tool when it reads no more.
    pub is_closed: Flag,
    pub has_too_many_names: Flag,
    pub has_too_many_sites: Flag,
    pub pid: AtomicU32,
    /// Negative without one.
    pub rank: AtomicI64,
    pub program: Text,
    /// When the process started, to a hundredth of a second, and when the first call came.
    pub started_at: AtomicI64,
    pub first_call_at: AtomicI64,
    pub dropped: AtomicU64,
    /// Grows when the tool frees chunks, and while it reads the records of any process.
    pub progress: AtomicU64,
    pub row_count: AtomicU32,
    pub rows: [Row; 12_000],
    /// The layer fills one before it counts or records anything that names it.
    pub variants: [Variant; 13_000],
    pub text: [AtomicU8; 1 << 20],
    /// The next record's place in the order.
    pub order: AtomicU64,
    /// The first is shared by the threads that find no other.
    pub threads: [ThreadSlot; THREAD_SLOTS],
    /// One of [`chunk`]'s for each.
    pub states: [AtomicU8; CHUNKS],
    pub chunks: [Chunk; CHUNKS],
}

pub const THREAD_SLOTS: usize = 512;
pub const CHUNKS: usize = 1536;
pub const CHUNK_WORDS: usize = 510;

/// 0 or 1. Not every byte is a valid `AtomicBool`.
pub type Flag = AtomicU8;

/// A range of [`Segment::text`].
#[repr(C)]
pub struct Text {
    pub start: AtomicU32,
    pub len: AtomicU32,
}

/// The commands of one name on one device.
#[repr(C)]
pub struct Row {
    pub name: Text,
    pub kind: Text,
    pub device_name: Text,
    /// Tells two devices of one name apart.
    pub device: AtomicU64,
    pub compute_units: AtomicU32,
    pub is_gpu: Flag,
    pub shares_memory: Flag,
    /// Of those commands that are in no variant.
    pub counts: Counts,
}

#[repr(C)]
pub struct Counts {
    pub count: AtomicU64,
    pub skipped: AtomicU64,
    pub bytes: AtomicU64,
}

/// A row's launches of one shape and program, or its transfers of one class of size.
#[repr(C)]
pub struct Variant {
    pub row: AtomicU32,
    /// It is 0 for transfers.
    pub dimensions: AtomicU8,
    /// The id of the program's build, or 0.
    pub build: AtomicU64,
    /// For transfers, the first is the power of two that their bytes round up to.
    pub global: [AtomicU64; 3],
    /// Zeros, where the driver chooses.
    pub local: [AtomicU64; 3],
    pub counts: Counts,
}

/// A thread has one while it lives. The next adds to its counts.
#[repr(C, align(64))]
pub struct ThreadSlot {
    /// It is 0 while the slot is free.
    pub thread: AtomicU32,
    /// The call that it is in: the site in the upper half, and the function's number plus one.
    pub call: AtomicU64,
    /// When that began, if it is timed.
    pub since: AtomicI64,
    pub counts: [AtomicU64; Function::ALL.len()],
}

/// Records of one thread.
#[repr(C, align(64))]
pub struct Chunk {
    /// The words that are ready to be read.
    pub len: AtomicU32,
    pub thread: AtomicU32,
    pub slot: AtomicU32,
    pub words: [AtomicU64; CHUNK_WORDS],
}

/// A thread takes a free chunk, and leaves it full. The tool reads both kinds, and frees the full.
pub mod chunk {
    pub const FREE: u8 = 0;
    pub const OPEN: u8 = 1;
    pub const FULL: u8 = 2;
}
