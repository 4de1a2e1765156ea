//! The standard library with loom's atomics, so that the product's files are checked as they are.

pub use std::*;

/// An `Arc` is still the real one, which keeps the search small.
pub mod sync {
    pub use std::sync::*;

    pub use loom::sync::atomic;
}

pub use loom::thread;
