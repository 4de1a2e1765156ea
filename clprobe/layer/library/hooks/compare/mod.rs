//! For `clprobe compare`: hands every chosen launch to the tool, with its memory before and after.

// Each module imports only from those above it.
mod snapshots;

mod outbox;

mod launch;

pub use self::launch::launch;
