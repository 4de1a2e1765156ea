//! Writes the Rust.

// Each module imports only from those above it.
mod docs;
mod names;
mod rust_type;

mod catalogue;
mod constants;
mod generics;

mod shape;

mod merged;

mod arguments;
mod data;
mod description;
mod own_types;
mod traits;

use std::path::Path;

use proc_macro2::TokenStream;
use quote::quote;
use syn::Result;

use self::merged::Merged;
use super::args::KernelsArgs;
use super::variants::Variant;
use crate::errors::Errors;

/// The module's items. `root` is the folder at which paths start.
pub fn generate(
    args: &KernelsArgs,
    root: &Path,
    variants: &[Variant<'_>],
    errors: &mut Errors,
) -> Result<TokenStream> {
    let merged = &Merged::new(args, variants)?;
    let (description, traits) = (description::items(merged, root), traits::items(merged));
    let structs = (0..merged.kernel_names.len()).map(|index| arguments::item(merged, index));
    let data = (0..merged.items.len()).map(|index| data::item(merged, index));
    let sizes = (0..merged.items.len()).map(|index| data::size_assertions(merged, index));
    let (constants, own_types) = (constants::module(variants), own_types::module(&args.types));
    let fits =
        (0..args.types.len()).filter_map(|it| errors.check(own_types::assertions(merged, it)));
    Ok(quote! {
        #description
        #traits
        #(#structs)*
        /// The types in the kernels' signatures, laid out as on the device, and the enums.
        pub mod types {
            use super::{__generic, __own, types};
            #(#data)*
        }
        #constants
        #own_types
        const _: () = { #(#fits)* #(#sizes)* };
    })
}
