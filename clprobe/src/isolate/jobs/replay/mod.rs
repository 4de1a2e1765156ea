//! Runs a captured launch.

// Each module imports only from those above it.
mod cuda_driver;
pub mod files;
pub mod program;

pub mod memory;

mod trial;

pub mod loaded;

mod cuda;
mod opencl;
mod study;

pub use self::cuda::run as through_cuda;
pub use self::opencl::run as through_opencl;
pub use self::study::run as study;
