//! `#[cl_kernels]`, on the sources in `tests/kernels`.

mod arguments;
mod differences;
mod sources;
mod types;
