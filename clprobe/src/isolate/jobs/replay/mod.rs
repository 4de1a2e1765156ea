//! Runs a captured launch.

// Each module imports only from those above it.
mod cuda_driver;
mod files;
mod program;

mod judge;
mod memory;

mod trial;

mod opencl;

mod cuda;

pub use self::cuda::run as through_cuda;
pub use self::opencl::run as through_opencl;
