//! Runs a captured launch.

// Each module imports only from those above it.
mod cuda_driver;
mod files;
mod program;

mod judge;
mod memory;

mod trial;

mod cuda;
mod opencl;

pub use self::cuda::{CudaReplay, run as through_cuda};
pub use self::judge::Criteria;
pub use self::opencl::{Locals, Prepared, Replay, run as through_opencl};
pub use self::trial::Runs;
