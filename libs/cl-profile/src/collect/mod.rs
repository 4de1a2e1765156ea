//! Finding out which commands have ended, and when.
//!
//! This module is for code that watches OpenCL queues: the profiler of `cl-runtime`, and the layer of
//! `clprobe trace`. It calls no driver itself. Implement [`CommandEvent`] for your event type, and a
//! [`Backlog`] asks the events as few questions as it can. [`RandomDraw`] chooses which launches to time.
//!
//! The module uses only the standard library, and nothing else in this crate. Its functions are generic
//! or `#[inline]`, so a program that does not call them spends no time on generating their code.

// Each module imports only from those above it.
mod digest;
mod ending;
mod late_compiler;
mod random_draw;

mod backlog;

pub use self::backlog::Backlog;
pub use self::digest::digest;
pub use self::ending::{CommandEvent, Outcome, Stamp, Stamps};
pub use self::ending::{EARLIEST_READING_NS, is_reading};
pub use self::late_compiler::compiles_at_launch;
pub use self::random_draw::RandomDraw;

/// The names and texts of this module's files, for a build script that has to compile the module
/// without Cargo, as that of `clprobe-layer` does.
pub const SOURCE_FILES: &[(&str, &str)] = &[
    ("backlog.rs", include_str!("backlog.rs")),
    ("digest.rs", include_str!("digest.rs")),
    ("ending.rs", include_str!("ending.rs")),
    ("late_compiler.rs", include_str!("late_compiler.rs")),
    ("mod.rs", include_str!("mod.rs")),
    ("random_draw.rs", include_str!("random_draw.rs")),
];
