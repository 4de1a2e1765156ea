//! The Rust types that the user gave for C's.

use cl_source::declarations::Place;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Result};

use super::catalogue::Catalogue;
use crate::kernels::args::OwnType;
use crate::rows::located_at;
use crate::runtime::Runtime;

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

/// A statement that fails to compile unless the type can stand for C's.
pub fn assertion(
    own: &OwnType,
    catalogue: &Catalogue<'_, '_>,
    runtime: &Runtime,
) -> Result<TokenStream> {
    let (name, span) = (own.name.to_string(), own.rust.span());
    let unused =
        || Error::new(own.name.span(), format!("no kernel's signature reaches a type `{name}`"));
    let ty = catalogue.by_name.get(&*name).ok_or_else(unused)?;
    let layout = catalogue.types.layout(ty, Place { file: "", line: 0 }).map_err(|_| unused())?;
    let (size, align) = (layout.size as usize, layout.own_align as usize);
    let message = format!("a type for `{name}` must have {size} bytes, aligned to at most {align}");
    let alias = catalogue.own(&name).map(|alias| located_at(&alias, span));
    let runtime = runtime.at(span);
    Ok(quote_spanned! {span=>
        ::core::assert!(#runtime::__private::fits::<#alias>(#size, #align), #message);
    })
}
