//! OpenCL for Rust: name a query, and get a typed accessor and an ordered property map.
//!
//! ```
//! # #[cfg(feature = "runtime")] {
//! use cl_runtime::{Device, InfoSource, Properties, cl_property};
//!
//! #[derive(InfoSource)]
//! #[cl_property("CL_DEVICE_NAME")]
//! #[cl_property("CL_DEVICE_MAX_COMPUTE_UNITS", name = cores)]
//! struct Gpu(Device);
//!
//! for gpu in Device::all()?.into_iter().map(Gpu) {
//!     println!("{} has {} cores", gpu.name()?, gpu.cores()?);
//!     print!("{}", gpu.properties());
//! }
//! # }
//! # Ok::<(), cl_runtime::Error>(())
//! ```
//!
//! Depend on this crate to query devices, to run kernels, or to give your own binding's types these
//! accessors. It re-exports the macros, and loads OpenCL at run time.
//!
//! | To | Read the guide | Start at |
//! | --- | --- | --- |
//! | Annotate your own types | [Macros](guide::macros) | [`macro@cl_property`], [`ClProperties`], and the queries in [`info`] |
//! | Read, save and compare properties | [Properties](guide::properties) | [`Properties`], [`PropertyMap`], and the values in [`types`] |
//! | Run a kernel | [Running kernels](guide::runtime), [Programs](guide::programs) | [`Device`], [`Context`], [`Program`], [`Kernel`], [`Queue`] |
//! | Move data | [Memory](guide::memory) | [`Buffer`], [`Image`], [`command`] |
//! | Type launches from the OpenCL C source | [Typed kernels](guide::kernels) | `#[cl_kernels]` |
//! | Find where the time goes | [Profiling](guide::profiling) | `Profiler` |
//! | Work beside opencl3, ocl or your own binding | [Other bindings](guide::bindings) | [`RawHandle`], [`InfoSource`](trait@InfoSource) |
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `runtime` (default) | The loader, `RawHandle`, the OpenCL objects and the report. Without it the crate has no `unsafe` and no opencl-sys, and reads through [`InfoSource`](trait@InfoSource). |
//! | `profiler` | `Profiler` and the module `profile`, which time commands. |
//! | `serde` | `Serialize` and `Deserialize` for values, maps, reports and profiles. |
//! | `files` | Saving profiles in every format, opening reports, profiles and clinfo's output, and the profiler's config file. Includes `profiler` and `serde`. |
//! | `cache` | `Program::build_cached`, and saving a program with `Program::to_bytes`. |
//! | `kernels` | `#[cl_kernels]`, which types launches from the OpenCL C source. |
//! | `tracing` | Build warnings and the driver's error messages as events of the crate `tracing`. With `profiler`, its spans count as scopes. |
//! | `cuda` | Starting and stopping NVIDIA's profiling tools. |
//! | `opencl3` | `RawHandle` and [`Properties`] for the objects of opencl3 0.12. Its safe constructors take any pointer, and this feature trusts that pointer as opencl3's own getters do. |
//! | `ocl` | The same for ocl 0.19. |

#![warn(clippy::missing_errors_doc)]
#![cfg_attr(docsrs, feature(doc_cfg))]
#![cfg_attr(not(feature = "runtime"), forbid(unsafe_code))]

// Lets this crate use its own macros.
extern crate self as cl_runtime;

/// Makes a type's `Debug` show what its `Display` does.
macro_rules! debug_as_display {
    ($(#[$doc:meta])* $type:ident) => {
        $(#[$doc])*
        impl std::fmt::Debug for $type {
            #[inline]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}

// Each module imports only from those above it.
pub mod error;

pub mod kind;
pub mod types;

mod query;

pub mod info;

mod map;

mod macro_support;

#[cfg(feature = "runtime")]
mod fault;
#[cfg(any(all(feature = "runtime", unix), feature = "cache"))]
mod private_folder;
#[cfg(feature = "runtime")]
mod sync;

#[cfg(feature = "files")]
mod clinfo;
#[cfg(feature = "runtime")]
mod ffi;

#[cfg(feature = "runtime")]
mod object;

#[cfg(feature = "runtime")]
pub mod report;
#[cfg(feature = "runtime")]
mod select;

#[cfg(feature = "profiler")]
pub mod profile;

#[cfg(feature = "files")]
mod saved;

#[cfg(feature = "cuda")]
pub mod cuda;
#[cfg(any(feature = "opencl3", feature = "ocl"))]
mod interop;

/// The guides. Start with [`guide::macros`] to annotate a type, or [`guide::runtime`] to run a kernel.
#[cfg(all(doc, not(doctest)))]
pub mod guide {
    include!(concat!(env!("OUT_DIR"), "/guides.rs"));
}

#[doc(hidden)]
pub mod __private {
    pub use crate::macro_support::*;
    #[cfg(feature = "kernels")]
    pub use crate::object::typed::support::*;
}

/// Makes a struct a snapshot: plain data, read once by a generated `query` function.
///
/// ```
/// # #[cfg(feature = "runtime")] {
/// use cl_runtime::{ClProperties, Device};
///
/// #[derive(ClProperties)]
/// struct Limits {
///     #[cl_property("CL_DEVICE_GLOBAL_MEM_SIZE")]
///     memory: u64,
///     #[cl_property("CL_DEVICE_WARP_SIZE_NV")]
///     warp: Option<u32>,
/// }
///
/// for device in Device::all()? {
///     let limits = Limits::query(&device)?;
///     println!("{} bytes, warps of {:?}", limits.memory, limits.warp);
/// }
/// # }
/// # Ok::<(), cl_runtime::Error>(())
/// ```
///
/// An `Option` field is `None` exactly when its query is unsupported. A field without the attribute
/// gets its `Default`. The snapshot implements [`Properties`] too. A field takes the options `raw`,
/// `into`, `with` and `flatten` of [`macro@cl_property`], and the struct `error`, `map_err`, `vis` and `no_map`.
pub use cl_property_derive::ClProperties;
/// Makes a struct answer every query that one of its fields answers, without `unsafe`.
///
/// ```
/// use cl_runtime::{InfoSource, PropertyMap, cl_property};
///
/// #[derive(InfoSource)]
/// #[cl_property("CL_DEVICE_NAME")]
/// struct Gpu<S>(S);
///
/// #[derive(InfoSource)]
/// struct Labelled {
///     label: String,
///     #[cl_source]
///     device: PropertyMap,
/// }
/// ```
///
/// The field is the only one, or the one with `#[cl_source]`, and may be a reference. With
/// `#[cl_source(kind = Device)]`, each of several fields answers its own [`kind`]. If
/// `cl_runtime` was renamed or re-exported, write `#[cl_source(crate = path)]` on the struct, unless
/// its `#[cl_property]` has that option.
pub use cl_property_derive::InfoSource;
/// Fills a module with typed launches of the kernels in files of OpenCL C.
///
/// ```text
/// #[cl_kernels("kernels/sim.cl", define(REAL = double, TILE = 16), include("kernels/lib"))]
/// mod sim {}
///
/// let kernels = sim::Kernels::build(&context)?;
/// unsafe { kernels.launch(&queue, n, sim::ScaleFloats { y: &y, by: 1.5 }) }.enqueue()?;
/// ```
///
/// The module gets a struct of arguments for each kernel, `types` with a [`Pod`](bytemuck::Pod) for
/// each type in their signatures, `consts` with the numbers that the files define, and `Kernels`, which is a
/// [`TypedKernels`](kernel::TypedKernels). Paths start beside the crate's `Cargo.toml`.
///
/// | Argument | Meaning |
/// | --- | --- |
/// | `"a.cl", "b.cl"` | The files, read in this order as one source. |
/// | `concat!(env!("OUT_DIR"), "/a.cl")` | A file that a build script has written. |
/// | `source = "kernel void ..."` | Text in the place of a file. |
/// | `generic(REAL = [float, double])` | A macro that stands for each type in turn, as `Kernels<T>` with `T: Real`. |
/// | `define(A, B = 2, F(x) = x)` | Macros, as with `-D`. |
/// | `undefine(cl_khr_fp64)` | Takes a predefined macro away. |
/// | `include("folder")` | Where headers are. |
/// | `options = "-cl-std=CL2.0"` | Options for every build. |
/// | `nullable(bias, blur.mask)` | Pointers that may be null, in any kernel or in one. |
/// | `types(float4 = glam::Vec4)` | A Rust type of your own for one of C's. |
/// | `skip(name)` | Leaves a kernel out. |
/// | `crate = path` | Where `cl_runtime` is, if it was renamed or re-exported. |
#[cfg(feature = "kernels")]
pub use cl_property_derive::cl_kernels;
/// Implements [`Properties`] from the `#[cl_property]` methods of an `impl` block.
///
/// ```
/// use cl_runtime::{InfoSource, Result, cl_properties, cl_property, kind};
///
/// #[derive(InfoSource)]
/// struct Card<S>(S);
///
/// #[cl_properties]
/// impl<S: InfoSource<kind::Device>> Card<S> {
///     #[cl_property("CL_DEVICE_EXTENSIONS")]
///     fn extensions(&self) -> Result<Vec<String>>;
///
///     // A method with a body is computed, and its key is free.
///     #[cl_property("cl_khr_fp64")]
///     fn has_fp64(&self) -> Result<bool> {
///         Ok(self.extensions()?.iter().any(|name| name == "cl_khr_fp64"))
///     }
/// }
/// ```
///
/// | Option | Meaning |
/// | --- | --- |
/// | `section = "Title"` | This block is one of several. |
/// | `sections("Title", ...)` | The map holds this block's properties, then those sections' in order. |
/// | `source = expression`, `map_err = function` | As in [`macro@cl_property`], for every method without a body. |
/// | `no_map` | Leaves out `properties()`, so that the type implements no trait of this crate. |
/// | `crate = path` | Where `cl_runtime` is, if it was renamed or re-exported. |
pub use cl_property_derive::cl_properties;
/// Generates the accessor of an info query.
///
/// On a struct, each attribute adds one accessor and one entry of `properties()`. The
/// [crate's example](crate) shows that. On a method without a body, it writes the body:
///
/// ```
/// use cl_runtime::{InfoSource, Result, cl_property, kind};
///
/// trait DeviceExt: InfoSource<kind::Device> {
///     #[cl_property("CL_DEVICE_LOCAL_MEM_SIZE")]
///     fn scratch_bytes(&self) -> Result<u64>;
/// }
/// ```
///
/// The key is a name from [`info`], with or without quotes, or the path of a marker that you
/// declared with [`cl_query!`].
///
/// | Option | Meaning |
/// | --- | --- |
/// | `raw` | Gives the query's [C type](types::raw). |
/// | `into` | Converts the value, or each item of a `Vec`, with `From`. On a struct, write `into = Type`. |
/// | `with = function` | Converts the value, or each item of a `Vec`, with that function. |
/// | `optional` | On a struct, gives `None` for an unsupported query. A method returns an `Option` instead. |
/// | `flatten` | In the place of the key, reads a whole [snapshot](ClProperties). On a struct, write `flatten = Type`. |
/// | `source = expression` | Reads from that source, and not from `self`. |
/// | `map_err = function` | Makes the accessor's error from an [`Error`]. |
/// | `error = Type`, `vis = pub(crate)` | On a struct, the accessor's error type and visibility. |
/// | `no_map` | On a struct, leaves out `properties()`. |
/// | `name = ident` | On a struct, the accessor's name. By default `CL_DEVICE_NAME` gives `name`. |
/// | `crate = path` | Where `cl_runtime` is, if it was renamed or re-exported. |
///
/// On a struct, one attribute without a key gives `source`, `map_err`, `error`, `vis` and `no_map` for
/// the whole struct.
pub use cl_property_derive::cl_property;
pub use error::{Error, Result, Status};
pub use map::{Entries, Entry, Properties, PropertyMap};
#[cfg(feature = "profiler")]
pub use profile::{Profile, Profiler};
pub use query::{InfoSource, Query};
#[cfg(feature = "files")]
pub use saved::SavedFile;
pub use types::Value;
#[cfg(feature = "runtime")]
pub use {bytemuck, ffi::RawHandle, object::public::*, report::Report, select::Selector};
