//! The run-time half of `#[cl_kernels]`.

// Each module imports only from those above it.
mod description;
mod field;
mod places;

mod listing;
mod log;
mod overrides;
mod reread;
mod text;

mod signature;

mod check;

mod kernels;

pub use description::KernelSource;
pub use field::{AnyBuffer, AnyImage, BufferOf};
pub use kernels::{KernelOf, TypedKernels};

/// What generated code calls.
pub(crate) mod support {
    pub use super::description::{Check, Description, Origin, Signature};
    pub use super::field::{fits, nullable};
    pub use crate::object::kernel::Argument;
}
