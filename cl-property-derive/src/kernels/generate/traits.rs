//! The trait of each name in `generic(...)`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::generics::Generic;
use super::merged::Merged;

/// The traits, and `mod __generic`, through which the other items name them.
pub fn items(merged: &Merged<'_, '_>) -> TokenStream {
    let runtime = &merged.args.runtime;
    // A user's type need not be `PartialEq`.
    let comparable = merged.args.types.is_empty().then(|| quote!(+ ::core::cmp::PartialEq));
    let data = quote! {
        #runtime::bytemuck::Pod + ::core::fmt::Debug + ::core::marker::Send + ::core::marker::Sync #comparable
    };
    let (public, sealed): (Vec<_>, Vec<_>) =
        merged.generics.iter().map(|generic| traits(generic, &data, merged)).unzip();
    let bounds = merged.generics.iter().map(|generic| &generic.bound);
    quote! {
        #(#public)*
        mod __generic {
            #(pub use super::#bounds;)*
            pub mod sealed { #(#sealed)* }
        }
    }
}

/// The public trait with all impls, and the sealed trait. Another type could break a struct's layout.
fn traits(
    generic: &Generic<'_>,
    data: &TokenStream,
    merged: &Merged<'_, '_>,
) -> (TokenStream, TokenStream) {
    let (bound, name, arithmetic) = (&generic.bound, &generic.arg.name, generic.arithmetic());
    let c_names =
        Vec::from_iter(generic.arg.types.iter().map(|it| format!("`{}`", it.name))).join(", ");
    let docs = format!("Rust's type for one of those that `{name}` stands for: {c_names}.");
    let message = format!("`{{Self}}` is not one of the types of `{name}`");
    let label = format!("`generic` gives `{name}` the types {c_names}");
    let options = Vec::from_iter((0..generic.types.len()).map(|index| format_ident!("If{index}")));
    let choose = quote!(type __Choose<#(#options: #data),*>);
    let impls = generic.types.iter().zip(&options).enumerate().map(|(index, (ty, option))| {
        let ty = merged.spell(ty);
        quote! {
            impl #bound for #ty {}
            impl __generic::sealed::#bound for #ty {
                const __INDEX: usize = #index;
                #choose = #option;
            }
        }
    });
    let public = quote! {
        #[doc = #docs]
        #[diagnostic::on_unimplemented(message = #message, label = #label)]
        pub trait #bound: __generic::sealed::#bound + #data #arithmetic {}
        #(#impls)*
    };
    let sealed = quote! {
        pub trait #bound {
            const __INDEX: usize;
            #choose: #data;
        }
    };
    (public, sealed)
}
