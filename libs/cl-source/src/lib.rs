//! OpenCL C as text: build options, headers, the preprocessor, declarations and layouts.
//!
//! Depend on this crate if you write a tool or a build script that reads OpenCL C. It calls no
//! driver. To run kernels, depend on `cl-runtime`, whose cache and `#[cl_kernels]` are built on it.
//!
//! ```
//! # #[cfg(feature = "declarations")] {
//! use cl_source::declarations::{Arena, File, Files, Prelude, parse};
//!
//! let source = "
//!     typedef struct { REAL mass; float3 velocity; } body;
//!     kernel void step(global body* bodies) {}";
//! let arena = Arena::default();
//! let mut files = Files::new(&arena, ".".as_ref(), Vec::new());
//! let prelude = Prelude { defines: vec!["REAL=double".into()], ..Prelude::default() };
//! let unit = parse(&mut files, &prelude, vec![File::new("step.cl", source, &arena)?])?;
//!
//! let step = unit.kernels[0].kernel.as_ref().unwrap();
//! let body = step.parameters[0].passed.data().unwrap();
//! assert_eq!((step.name, unit.types.layout(body, step.place)?.size), ("step", 32));
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Module | Answers | Feature |
//! | --- | --- | --- |
//! | [`built_in`] | What is this number type, and which Rust type holds it? | |
//! | [`options`] | Which words and include folders do these build options have? | |
//! | `headers` | Which files may this build read? | `headers` |
//! | `mirror` | How can this source be built on another machine, with the same headers? | `mirror` |
//! | `declarations` | Which kernels and types does this source declare, and how are they laid out? | `declarations` |
//! | `rewrite` | What is this kernel like with a hook at each access to memory? | `rewrite` |
//!
//! All four features are on by default. Without them the crate has no dependency.

#![cfg_attr(docsrs, feature(doc_cfg))]
#![forbid(unsafe_code)]

// Each module imports only from those above it.
pub mod built_in;
#[cfg(any(feature = "declarations", feature = "headers"))]
mod header_name;
#[cfg(any(feature = "declarations", feature = "headers"))]
mod lines;
pub mod options;

#[cfg(feature = "declarations")]
pub mod declarations;
#[cfg(feature = "headers")]
pub mod headers;

#[cfg(feature = "mirror")]
mod branches;

#[cfg(feature = "mirror")]
pub mod mirror;
#[cfg(feature = "rewrite")]
pub mod rewrite;
