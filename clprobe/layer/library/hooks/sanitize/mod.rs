//! For `clprobe sanitize`: checks the host's calls, and launches checked kernels in the place of the
//! program's own.

// Each module imports only from those above it.
pub mod host;

mod kernels;

pub use self::kernels::launch;
