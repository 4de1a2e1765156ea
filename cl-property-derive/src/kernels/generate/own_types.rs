//! The Rust types that the user gave for C's.

use std::collections::BTreeSet;

use cl_source::declarations::Place;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Result};

use super::merged::Merged;
use super::rust_type::RustType;
use crate::kernels::args::OwnType;
use crate::rows::located_at;

/// A module in which each path means what it does beside the attribute.
pub fn module(own_types: &[OwnType]) -> TokenStream {
    let aliases = own_types.iter().enumerate().map(|(index, OwnType { rust, .. })| {
        let (alias, mut rust) = (format_ident!("Own{index}"), rust.clone());
        if let syn::Type::Path(syn::TypePath { path, .. }) = &mut rust
            && let Some(first) = path.segments.first_mut()
            && (first.ident == "self" || first.ident == "super")
        {
            let up = syn::Ident::new("super", first.ident.span());
            let levels = if first.ident == "self" { 1 } else { 2 };
            first.ident = up.clone();
            (0..levels).for_each(|_| path.segments.insert(0, up.clone().into()));
        }
        quote!(pub type #alias = #rust;)
    });
    quote! {
        mod __own {
            use super::super::*;
            #(#aliases)*
        }
    }
}

/// Statements that fail to compile unless the type at `index` in `types(...)` can stand for C's.
pub fn assertions(merged: &Merged<'_, '_>, index: usize) -> Result<TokenStream> {
    let own = &merged.args.types[index];
    let (name, span) = (own.name.to_string(), own.rust.span());
    let layouts = BTreeSet::from_iter(merged.catalogues.iter().filter_map(|catalogue| {
        let layout =
            catalogue.types.layout(catalogue.by_name.get(&*name)?, Place { file: "", line: 0 });
        layout.ok().map(|it| (it.size as usize, it.own_align as usize))
    }));
    if layouts.is_empty() {
        let message = format!("no kernel's signature reaches a type `{name}`");
        return Err(Error::new(own.name.span(), message));
    }
    let alias = located_at(&merged.spell(&RustType::Own(index)), span);
    let runtime = merged.args.runtime.at(span);
    let assertion = |(size, align): (usize, usize)| {
        let message =
            format!("a type for `{name}` must have {size} bytes, aligned to at most {align}");
        quote_spanned! {span=>
            ::core::assert!(#runtime::__private::fits::<#alias>(#size, #align), #message);
        }
    };
    Ok(layouts.into_iter().map(assertion).collect())
}
