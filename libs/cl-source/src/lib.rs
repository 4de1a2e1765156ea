//! OpenCL C as text.

pub mod built_in;
pub mod options;

#[cfg(feature = "headers")]
pub mod headers;

#[cfg(feature = "declarations")]
pub mod declarations;
