//! What the layer and the tool agree on. Both compile this file.
//!
//! The tool makes a folder with the layer and a plan. Each traced process adds a file that holds
//! one [`Segment`], and locks it for as long as it lives.

use std::sync::atomic::{AtomicI64, AtomicU8, AtomicU16, AtomicU32, AtomicU64};

pub const LAYERS_VARIABLE: &str = "OPENCL_LAYERS";
pub const DRIVERS_VARIABLE: &str = "OCL_ICD_FILENAMES";

/// Three lines: N for timing one launch in N, the kinds to record, and the user's own drivers.
pub const PLAN_FILE: &str = "plan";
pub const SEGMENT_EXTENSION: &str = "records";

/// What the layer tells the tool by creating an empty file, which needs no shared memory and no room.
/// The file's name is one of these, and then any detail.
pub mod note {
    /// A loader has taken the layer in.
    pub const LOADED: &str = "loaded";
    /// A loader will call a driver in a way that the layer cannot hook.
    pub const BYPASSED: &str = "bypassed";
    /// A process has no shared memory. The detail is the system's error number.
    pub const NO_MEMORY: &str = "no-memory-";
    /// The program has a function whose commands the layer does not see. The detail is its name.
    pub const UNTRACED: &str = "untraced-";
}

/// Where launchers put a process's rank. Slurm's is last, because a batch script has it too.
const RANK_VARIABLES: [&str; 7] = [
    "OMPI_COMM_WORLD_RANK",
    "PMIX_RANK",
    "PMI_RANK",
    "MV2_COMM_WORLD_RANK",
    "PALS_RANKID",
    "ALPS_APP_PE",
    "SLURM_PROCID",
];

pub fn rank() -> Option<u32> {
    RANK_VARIABLES.iter().find_map(|name| std::env::var(name).ok()?.parse().ok())
}

/// Every field is atomic, so a program that scribbles here cannot cause undefined behaviour in the
/// tool. It starts as zeros.
#[repr(C)]
pub struct Segment {
    /// Set once `pid`, `rank` and `program` are.
    pub is_ready: Flag,
    /// Set by the tool when it reads no more.
    pub is_closed: Flag,
    /// Set when a name did not fit.
    pub has_overflowed: Flag,
    pub pid: AtomicU32,
    /// Negative without one.
    pub rank: AtomicI64,
    pub program: Text,
    /// Record `n` is at `n` modulo the ring's length. The layer advances `written`, the tool `read`.
    pub written: AtomicU64,
    pub read: AtomicU64,
    pub dropped: AtomicU64,
    pub row_count: AtomicU32,
    pub rows: [Row; 12_000],
    /// The layer fills both before it counts or records anything that names them.
    pub variants: [Variant; 13_000],
    pub programs: [Program; 2048],
    pub text: [AtomicU8; 1 << 20],
    pub ring: [Record; 1 << 15],
}

/// 0 or 1. Not every byte is a valid `AtomicBool`.
pub type Flag = AtomicU8;

/// A range of [`Segment::text`].
#[repr(C)]
pub struct Text {
    pub start: AtomicU32,
    pub len: AtomicU32,
}

/// The commands of one name on one device, or the calls of one function.
#[repr(C)]
pub struct Row {
    pub name: Text,
    /// The name of a kind of command, or [`HOST_KIND`].
    pub kind: Text,
    pub device_name: Text,
    /// Tells two devices of one name apart.
    pub device: AtomicU64,
    /// Of those commands that are in no variant.
    pub counts: Counts,
}

/// They are not in the ring, so they are exact whatever becomes of the records.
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
    pub program: AtomicU16,
    /// It is 0 for transfers.
    pub dimensions: AtomicU8,
    /// For transfers, the first is the power of two that their bytes round up to.
    pub global: [AtomicU64; 3],
    /// Zeros, where the driver chooses.
    pub local: [AtomicU64; 3],
    pub counts: Counts,
}

/// The profiler's fingerprint of a program.
#[repr(C)]
pub struct Program {
    pub hash: AtomicU64,
    /// Their start, and then zeros.
    pub options: [AtomicU8; OPTIONS_LEN],
}

pub const OPTIONS_LEN: usize = 248;

/// What [`Record::variant`] holds for a command that its row counts.
pub const NO_VARIANT: u16 = u16::MAX;

pub const HOST_KIND: &str = "host";

/// A command that has ended, or a call on the host.
#[repr(C)]
pub struct Record {
    pub row: AtomicU32,
    pub queue: AtomicU32,
    pub thread: AtomicU32,
    pub outcome: AtomicU8,
    /// Whether sampling drew it.
    pub is_by_chance: Flag,
    pub variant: AtomicU16,
    /// A kernel's work-items, or another command's bytes.
    pub size: AtomicU64,
    /// `CLOCK_MONOTONIC` before and after the call. If the clock was not read for this call, they are
    /// the thread's last reading and zero.
    pub host: [AtomicI64; 2],
    /// The same clock, soon after the command was seen to have ended.
    pub seen_by: AtomicI64,
    /// QUEUED, START and END.
    pub stamps: [AtomicU64; 3],
}

/// The values of [`Record::outcome`].
pub mod outcome {
    pub const COMPLETE: u8 = 0;
    pub const FAILED: u8 = 1;
    /// It completed, and the driver would give no timestamps.
    pub const REFUSED: u8 = 2;
}
