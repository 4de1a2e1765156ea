//! OpenCL C that compiles only if the driver sees the kernels, types and constants as we do.

// Each module imports only from those above it.
mod check;

mod constants;
mod padding;

mod signatures;

pub use check::{Check, Inquiry};
pub use constants::{constant_check, enum_check};
pub use signatures::checks;
