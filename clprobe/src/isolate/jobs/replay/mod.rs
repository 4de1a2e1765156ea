//! Runs a captured launch.

// Each module imports only from those above it.
mod cuda_driver;
mod files;
mod program;

mod judge;
mod memory;

mod trial;

mod loaded;

mod cuda;
mod opencl;
mod study;

pub use self::cuda::run as through_cuda;
pub use self::opencl::run as through_opencl;
pub use self::study::run as study;
