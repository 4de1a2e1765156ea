//! The standard library with loom's atomics, so that the product's files are checked as they are.

pub use std::*;

/// An `Arc` is still the real one, which keeps the search small.
pub mod sync {
    pub use std::sync::*;

    pub use loom::sync::atomic;
}

/// A sleep lets another thread run.
pub mod thread {
    pub use loom::thread::*;

    /// Loom has no time.
    pub fn sleep(_: std::time::Duration) {
        yield_now();
    }
}
