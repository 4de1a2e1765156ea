//! The library that `clprobe trace` and `clprobe capture` load into other programs, and the protocol
//! by which that library reports to the tool.
//!
//! Only `clprobe` should depend on this crate, and on exactly its own version: the [`protocol`] may change
//! in any release. To profile a program, install `clprobe` or use the profiler of `cl-runtime`.
//!
//! ```
//! use clprobe_layer::protocol::{Function, Role};
//!
//! let function = Function::named("clFinish").expect("the layer has a hook for it");
//! assert_eq!(function.role(), Role::Wait);
//! ```

// The build script compiles this crate into the library too, so it must use only std.
pub mod protocol;

/// The bytes of the layer, a shared library for an OpenCL loader's `OPENCL_LAYERS`. `cargo install`
/// installs no library, so the tool carries these bytes and writes them to a file for each run.
///
/// There is a layer only for Linux with glibc.
#[cfg(has_library)]
pub static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/liblayer.so"));
