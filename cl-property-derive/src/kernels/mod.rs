//! `#[cl_kernels]`: from files of OpenCL C to a module of typed kernels.

// Each module imports only from those above it.
mod args;

mod variants;

mod generate;

mod module;

#[cfg(test)]
mod tests;

pub use module::expand;
