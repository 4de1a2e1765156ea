//! Runs a captured launch.

// Each module imports only from those above it.
mod bandwidth;
mod cuda_driver;
pub mod files;
pub mod program;

pub mod memory;

mod trial;

pub mod loaded;

mod bounds;

mod races;

mod cuda;
mod lines;
mod measure;
mod opencl;
mod study;

pub use self::cuda::run as through_cuda;
pub use self::lines::run as count_lines;
pub use self::measure::run as measure;
pub use self::opencl::run as through_opencl;
pub use self::study::run as study;
