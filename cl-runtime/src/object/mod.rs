//! OpenCL's objects.

mod device;
mod discovery;
mod platform;

pub use device::Device;
pub use platform::Platform;
