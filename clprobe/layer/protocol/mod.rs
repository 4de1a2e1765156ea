//! What the layer and the tool agree on. Both compile this module.
//!
//! The tool makes a folder with the layer and a plan. Each traced process adds a file that holds
//! one [`Segment`], and locks it for as long as it lives.

#![allow(dead_code, reason = "each of the two uses a part")]

#[macro_use]
mod calls;
pub mod capture;
mod function;
mod plan;
pub mod records;
mod segment;

pub use self::function::{Function, ObjectKind, Role};
pub use self::plan::Plan;
pub use self::segment::*;

/// Nanoseconds on `CLOCK_MONOTONIC`.
pub type HostNs = i64;

/// The most stacks that a process tells apart.
pub const MAX_SITES: usize = 1 << 14;

pub const LAYERS_VARIABLE: &str = "OPENCL_LAYERS";
pub const DRIVERS_VARIABLE: &str = "OCL_ICD_FILENAMES";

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
    /// There are more drivers than the layer has hooks for.
    pub const TOO_MANY_DRIVERS: &str = "too-many-drivers";
    /// A write could not be compared with the device's memory.
    pub const NOT_COMPARED: &str = "not-compared";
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
