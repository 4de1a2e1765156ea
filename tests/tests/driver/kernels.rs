//! The stages of `#[cl_kernels]` that read OpenCL C, so that a test can run them on its own text.

#![allow(dead_code, unused_imports, reason = "the later stages are not here")]

#[path = "../../../cl-property-derive/src/kernels"]
mod stages {
    pub mod checks;
    pub mod constant;
    pub mod model;
    pub mod parse;
    pub mod preprocess;
    pub mod text;
}

pub use stages::*;
