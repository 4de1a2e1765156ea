//! OpenCL C as text.

#[cfg(feature = "declarations")]
pub mod declarations;
