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

/// Generic types, of which few are used.
#[cl_kernels("my kernels/generic.cl", generic(REAL = [float, half], INDEX = [int, uchar]), crate = ::opencl)]
pub mod generic {}

#[cl_kernels(concat!(env!("OUT_DIR"), "/constants.cl"), define(GIVEN = 1), crate = ::opencl)]
mod generated {}

#[cl_kernels("my kernels/sized.cl", crate = ::opencl)]
mod sized {}

fn main() -> Result<()> {
    let context = Context::new(&Device::best()?)?;
    let kernels = (random::Kernels::build(&context)?, sized::Kernels::build(&context)?);
    println!("{kernels:?} {}", size_of::<sized::types::Block>());
    assert_eq!(generated::consts::TILE, 4);

    // Each argument is a new text for the file.
    for text in std::env::args().skip(1) {
        std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/my kernels/sized.cl"), text).unwrap();
        match kernels.1.reload() {
            Ok(new) => println!("{}", new.program().kernel_names()?.len()),
            Err(error) => println!("{}", error.to_string().lines().last().unwrap().trim()),
        }
    }
    Ok(())
}
