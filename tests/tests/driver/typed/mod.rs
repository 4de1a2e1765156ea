//! `#[cl_kernels]`, on the sources in `tests/kernels`.

mod arguments;
mod constants;
mod differences;
mod generics;
mod sources;
mod types;
