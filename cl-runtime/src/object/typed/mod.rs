//! The run-time half of `#[cl_kernels]`.

mod description;
mod field;
mod log;

mod signature;

mod check;

mod kernels;

pub use field::{AnyBuffer, AnyImage};
pub use kernels::{KernelOf, TypedKernels};

/// What generated code calls.
pub(crate) mod support {
    pub use super::description::{Description, Source};
    pub use super::field::{fits, nullable};
    pub use crate::object::kernel::Argument;
}
