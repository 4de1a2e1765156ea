//! Writes the Rust.

// Each module imports only from those above it.
mod docs;
mod names;

mod catalogue;

mod arguments;
mod data;
mod description;
mod own_types;

use cl_source::declarations::{Kernel, Preprocessed, Types};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

pub use self::arguments::is_buffer;
use self::catalogue::Catalogue;
use self::names::{Names, camel};
use super::args::KernelsArgs;
use crate::errors::Errors;

/// The module's items.
pub fn generate<'a>(
    args: &KernelsArgs,
    source: &Preprocessed<'a>,
    kernels: &[Kernel<'a>],
    types: &Types<'a>,
    errors: &mut Errors,
) -> TokenStream {
    let catalogue = &Catalogue::new(kernels, types, &args.types);
    let (_, names) = Names::assign(&["Kernels"], kernels.iter().map(|kernel| camel(kernel.name)));
    let structs = (0..kernels.len())
        .map(|index| arguments::item(&kernels[index], &names[index], index, args, catalogue));
    let description = description::item(args, source, kernels, types);

    let own_types = own_types::module(&args.types);
    let own_assertions =
        args.types.iter().map(|own| own_types::assertion(own, catalogue, &args.runtime));
    let mut assertions = TokenStream::from_iter(own_assertions.filter_map(|it| errors.check(it)));
    let mut data = TokenStream::new();
    for entry in &catalogue.entries {
        let (item, size) = data::item(entry, catalogue, &args.runtime);
        data.extend(item);
        if let Some(size) = size.map(Literal::u64_unsuffixed) {
            let name = catalogue.ident(entry.id);
            assertions
                .extend(quote!(::core::assert!(::core::mem::size_of::<types::#name>() == #size);));
        }
    }
    quote! {
        #description
        #(#structs)*
        /// The types in the kernels' signatures, laid out as on the device.
        pub mod types {
            use super::{__own, types};
            #data
        }
        #own_types
        const _: () = { #assertions };
    }
}
