//! Typed kernels in a strict crate that has neither bytemuck nor our name.

#![deny(warnings, missing_docs, missing_debug_implementations, missing_copy_implementations)]
#![deny(unreachable_pub, unused_qualifications, unused_results, single_use_lifetimes)]
#![forbid(unsafe_code)]

use opencl::{Context, Device, Result, cl_kernels};

/// Random types, each of which the compilers on both sides must accept.
#[cl_kernels("my kernels/random.cl", crate = ::opencl)]
pub mod random {}

#[cl_kernels("my kernels/arguments.cl", nullable(first), skip(left_out), crate = ::opencl)]
mod mostly_unused {}

#[cl_kernels("my kernels/sized.cl", crate = ::opencl)]
mod sized {}

fn main() -> Result<()> {
    let context = Context::new(&Device::best()?)?;
    let kernels = (random::Kernels::build(&context)?, sized::Kernels::build(&context)?);
    println!("{kernels:?} {}", size_of::<sized::types::Block>());
    Ok(())
}
