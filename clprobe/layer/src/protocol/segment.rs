//! The memory that one process shares with the tool.

use std::sync::atomic::{AtomicI64, AtomicU8, AtomicU32, AtomicU64, Ordering};

use super::function::Function;

/// The extension of a segment's file, in the layer's folder.
pub const SEGMENT_EXTENSION: &str = "records";

/// The shared memory of one process, which starts as zeros.
///
/// Every field is atomic, so a program that scribbles here cannot cause undefined behaviour in the
/// tool. Counts are kept apart from the records, so they stay exact even if records are dropped.
#[derive(Debug)]
#[repr(C)]
pub struct Segment {
    /// Set once `pid`, `rank`, `program` and the two times have been written.
    pub is_ready: Flag,
    /// Set by the tool when it reads no more.
    pub is_closed: Flag,
    /// Set once there is no room for another row, so that new names count as `(other)`.
    pub has_too_many_names: Flag,
    /// Set once a stack has had to go without a site.
    pub has_too_many_sites: Flag,
    /// The process's id.
    pub pid: AtomicU32,
    /// The latest signal of a crash, or 0 if the layer knows that the process has outlived it.
    pub crash_signal: AtomicU32,
    /// When that signal came, or 0.
    pub crash_at: AtomicI64,
    /// The thread that had the latest signal of a crash, which the program may have handled.
    pub faulting_thread: AtomicU32,
    /// The process's rank, or a negative number if it has none.
    pub rank: AtomicI64,
    /// The name of the process's executable.
    pub program: Text,
    /// When the process started, to a hundredth of a second.
    pub started_at: AtomicI64,
    /// When the process first called OpenCL.
    pub first_call_at: AtomicI64,
    /// The number of records that found no room.
    pub dropped: AtomicU64,
    /// Grows when the tool frees chunks, and while it reads the records of any process.
    pub progress: AtomicU64,
    /// How many of the `rows` are in use.
    pub row_count: AtomicU32,
    /// A row for each name of a command on each device.
    pub rows: [Row; 12_000],
    /// The layer fills a variant in before it counts or records anything that refers to it.
    pub variants: [Variant; 13_000],
    /// The bytes of every [`Text`].
    pub text: [AtomicU8; 1 << 20],
    /// The next record's place in the order of all threads' records.
    pub order: AtomicU64,
    /// A slot for each thread. The first is shared by the threads that find no other.
    pub threads: [ThreadSlot; THREAD_SLOTS],
    /// The state of each chunk, as one of the constants of [`chunk`].
    pub states: [AtomicU8; CHUNKS],
    /// The room for records.
    pub chunks: [Chunk; CHUNKS],
}

/// The length of [`Segment::threads`].
pub const THREAD_SLOTS: usize = 512;
/// The length of [`Segment::chunks`].
pub const CHUNKS: usize = 1536;
/// The length of [`Chunk::words`].
pub const CHUNK_WORDS: usize = 510;

/// Holds 0 or 1. An `AtomicBool` would not do, because not every byte is a valid one.
pub type Flag = AtomicU8;

/// A range of [`Segment::text`].
#[derive(Debug)]
#[repr(C)]
pub struct Text {
    /// The index of the first byte.
    pub start: AtomicU32,
    /// The number of bytes.
    pub len: AtomicU32,
}

/// The commands of one name and scope on one device.
#[derive(Debug)]
#[repr(C)]
pub struct Row {
    /// A kernel's name, or a name such as `read buffer`.
    pub name: Text,
    /// A path such as `solve/step`, or nothing.
    pub scope: Text,
    /// The kind of command, such as `kernel` or `read`.
    pub kind: Text,
    /// `CL_DEVICE_NAME`.
    pub device_name: Text,
    /// The device's address, which tells two devices of one name apart.
    pub device: AtomicU64,
    /// `CL_DEVICE_MAX_COMPUTE_UNITS`.
    pub compute_units: AtomicU32,
    /// Whether the device is a GPU.
    pub is_gpu: Flag,
    /// `CL_DEVICE_HOST_UNIFIED_MEMORY`.
    pub shares_memory: Flag,
    /// Whether the device compiles a kernel at its first launch.
    pub compiles_at_launch: Flag,
    /// The counts of the row's commands that are in no variant.
    pub counts: Counts,
}

/// The totals of a row or a variant.
#[derive(Debug)]
#[repr(C)]
pub struct Counts {
    /// The commands that were enqueued.
    pub count: AtomicU64,
    /// The launches that sampling did not time.
    pub skipped: AtomicU64,
    /// The bytes that the commands moved.
    pub bytes: AtomicU64,
}

/// A row's launches of one shape and program, or its transfers of one class of size.
#[derive(Debug)]
#[repr(C)]
pub struct Variant {
    /// The index of the variant's row.
    pub row: AtomicU32,
    /// A launch's number of dimensions, or 0 for transfers.
    pub dimensions: AtomicU8,
    /// The id of the program's build, or 0.
    pub build: AtomicU64,
    /// A launch's global size. For transfers, the first is the power of two that their bytes round up to.
    pub global: [AtomicU64; 3],
    /// A launch's local size, or zeros where the driver chooses.
    pub local: [AtomicU64; 3],
    /// The counts of the variant's commands.
    pub counts: Counts,
}

/// What one thread is doing. When the thread ends, the next one takes the slot and adds to its counts.
#[derive(Debug)]
#[repr(C, align(64))]
pub struct ThreadSlot {
    /// The thread's id, or 0 while the slot is free.
    pub thread: AtomicU32,
    /// The call that the thread is in: the site in the upper half, and the function's number plus one.
    pub call: AtomicU64,
    /// When that call began, or 0 if it is not timed.
    pub since: AtomicI64,
    /// The address of the queue of the latest command or wait, or of the last event waited for.
    pub awaited: AtomicU64,
    /// The index of the latest command's row plus one, or 0 if it has none.
    pub row: AtomicU32,
    /// The number of calls of each [`Function`].
    pub counts: [AtomicU64; Function::ALL.len()],
}

impl ThreadSlot {
    /// The function that the thread is in, and the id of the call's site.
    pub fn current_call(&self) -> Option<(Function, u32)> {
        let call = self.call.load(Ordering::Relaxed);
        Some((*Function::ALL.get((call as u32).wrapping_sub(1) as usize)?, (call >> 32) as u32))
    }
}

/// Records of one thread.
#[derive(Debug)]
#[repr(C, align(64))]
pub struct Chunk {
    /// The words that are ready to be read.
    pub len: AtomicU32,
    /// The id of the thread that writes here.
    pub thread: AtomicU32,
    /// The index of that thread's slot.
    pub slot: AtomicU32,
    /// The records, each after its header.
    pub words: [AtomicU64; CHUNK_WORDS],
}

/// The states of a chunk. The tool reads open and full chunks, and frees the full ones.
pub mod chunk {
    /// Any thread may take the chunk.
    pub const FREE: u8 = 0;
    /// A thread is adding records to the chunk.
    pub const OPEN: u8 = 1;
    /// The thread has left the chunk, and will add no more.
    pub const FULL: u8 = 2;
}
