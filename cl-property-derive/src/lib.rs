//! The macros of `cl-runtime`, which re-exports and documents them. Depend on that crate.
//!
//! No macro here knows which queries exist. Each turns a key into the path of a marker type, and
//! leaves it to rustc to check the name, the value type and the kind of object.

mod attr;
mod block;
mod errors;
#[cfg(feature = "kernels")]
mod kernels;
mod key;
mod method;
mod rows;
mod runtime;
mod snapshot;
mod source;
mod wrapper;

use proc_macro::TokenStream;

/// Generates the accessor of an OpenCL info query, on a wrapper struct or on a method.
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

/// Makes a struct a snapshot: `query` reads each `#[cl_property]` field once.
#[proc_macro_derive(ClProperties, attributes(cl_property))]
pub fn derive_cl_properties(item: TokenStream) -> TokenStream {
    snapshot::expand(&syn::parse_macro_input!(item)).into()
}

/// Makes a struct answer the queries that its only field, or its `#[cl_source]` one, answers.
#[proc_macro_derive(InfoSource, attributes(cl_source))]
pub fn derive_info_source(item: TokenStream) -> TokenStream {
    source::expand(&syn::parse_macro_input!(item)).into()
}

/// Fills a module with typed launches of the kernels in files of OpenCL C.
#[cfg(feature = "kernels")]
#[proc_macro_attribute]
pub fn cl_kernels(args: TokenStream, item: TokenStream) -> TokenStream {
    let root = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    kernels::expand(args.into(), item.into(), root.as_ref()).into()
}
