//! Which files a build may read. Needs the feature `headers`.
//!
//! OpenCL cannot list what a build has read, and the device's own macros decide which branches are
//! taken. So [`Headers`] holds every file that a compiler could read, which makes it a safe key for
//! a cache.

// Each module imports only from those above it.
mod directives;
mod environment;
mod regular_file;

mod search;

pub use self::directives::includes_nothing;
pub use self::regular_file::RegularFile;
pub use self::search::{Header, Headers, Stamp};
