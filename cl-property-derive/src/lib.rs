//! The procedural macros of `cl-runtime`.
//!
//! Do not depend on this crate. Depend on `cl-runtime`, which re-exports each macro and documents it
//! with examples. The generated code needs that crate too.
//!
//! No macro here knows which OpenCL queries exist. Each turns a key such as `"CL_DEVICE_NAME"` into
//! the path of a marker type, and rustc then checks the name, the value's type and the kind of object.

// Each module imports only from those above it.
mod errors;
mod runtime;

mod attr;
mod key;
mod written_type;

mod options;
mod rows;

mod reading;

mod accessor;

#[cfg(feature = "kernels")]
mod kernels;
mod method;
mod snapshot;
mod source;
mod wrapper;

mod block;

use proc_macro::TokenStream;

/// Generates the accessor of an OpenCL info query. Put it on a wrapper struct or on a method.
#[proc_macro_attribute]
pub fn cl_property(args: TokenStream, item: TokenStream) -> TokenStream {
    match syn::parse(item.clone()) {
        Ok(wrapper) => wrapper::expand(args.into(), wrapper),
        Err(_) => method::expand(args.into(), item.into()),
    }
    .into()
}

/// Collects the `#[cl_property]` methods of an `impl` block into `properties()`.
#[proc_macro_attribute]
pub fn cl_properties(args: TokenStream, item: TokenStream) -> TokenStream {
    block::expand(args.into(), item.into()).into()
}

/// Gives a struct the function `query`, which fills each `#[cl_property]` field from an OpenCL object.
#[proc_macro_derive(ClProperties, attributes(cl_property))]
pub fn derive_cl_properties(item: TokenStream) -> TokenStream {
    snapshot::expand(&syn::parse_macro_input!(item)).into()
}

/// Makes a struct forward OpenCL info queries to its only field, or to those marked `#[cl_source]`.
#[proc_macro_derive(InfoSource, attributes(cl_source))]
pub fn derive_info_source(item: TokenStream) -> TokenStream {
    source::expand(&syn::parse_macro_input!(item)).into()
}

/// Reads files of OpenCL C, and fills a module with a typed struct of arguments for each kernel.
#[cfg(feature = "kernels")]
#[proc_macro_attribute]
pub fn cl_kernels(args: TokenStream, item: TokenStream) -> TokenStream {
    let root = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    kernels::expand(args.into(), item.into(), root.as_ref()).into()
}
