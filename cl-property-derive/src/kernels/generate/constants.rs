//! `mod consts`.

use cl_source::built_in::Scalar;
use cl_source::declarations::{Constant, Value};
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::docs::docs;
use super::names::Names;
use crate::kernels::variants::Variant;

pub fn module(variants: &[Variant<'_>]) -> TokenStream {
    // Each variant may include other headers.
    let is_in_all =
        |it: &&Constant<'_>| variants[1..].iter().all(|other| other.constants.contains(it));
    let constants = Vec::from_iter(variants[0].constants.iter().filter(is_in_all));
    let (_, idents) = Names::assign(&[], constants.iter().map(|it| it.name));
    let items = constants.iter().zip(idents).map(|(constant, ident)| {
        let ours = format!("The `{}` {}.", constant.scalar.name(), constant.digits());
        let (docs, ty) =
            (docs(constant.doc, &ours), format_ident!("{}", constant.scalar.rust_name()));
        // Clippy would take the digits of a float for a copy of one of std's constants.
        let value = match (constant.value, constant.scalar) {
            (Value::Integer(value), _) => {
                let value = Literal::i128_unsuffixed(value);
                quote!(#value)
            }
            (Value::Float(value), scalar) => {
                let bits = if scalar == Scalar::Float {
                    (value as f32).to_bits().into()
                } else {
                    value.to_bits()
                };
                let bits = Literal::u64_unsuffixed(bits);
                quote!(#ty::from_bits(#bits))
            }
        };
        quote!(#docs pub const #ident: #ty = #value;)
    });
    quote! {
        /// The macros, `constant` variables and enumerators whose values the files alone decide.
        ///
        /// A value is not here if it depends on `define(...)`, on an `#ifndef` default or on the device.
        pub mod consts { #(#items)* }
    }
}
