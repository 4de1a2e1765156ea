//! `#[cl_property]` on a type: the first attribute expands the whole stack.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Error, parse_quote};

use crate::attr::{PropertyArgs, is_cl_property};
use crate::errors::Errors;
use crate::rows::{Row, Rows};
use crate::runtime::Runtime;

pub fn expand(first: TokenStream, mut item: DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let stacked = item.attrs.extract_if(.., |attr| is_cl_property(&attr.meta));
    let properties: Vec<PropertyArgs> = [syn::parse2(first)]
        .into_iter()
        .chain(stacked.map(|attr| PropertyArgs::from_meta(&attr.meta)))
        .filter_map(|args| errors.check(args))
        .collect();

    let runtime = Runtime(properties.iter().find_map(|args| args.runtime.0.clone()));
    crate::source::pass_on_crate(&mut item, &runtime);
    let (mut rows, mut generics) = (Rows::of_struct(&runtime, &item), item.generics.clone());
    let (mut names, mut accessors) = (Vec::new(), TokenStream::new());
    for PropertyArgs { key, name, .. } in properties {
        let Some(marker) = errors.check(key.marker(&runtime)) else { continue };
        let Some(name) = name.or_else(|| errors.check(key.accessor_name())) else { continue };
        let (kind, value) = (marker.item("Kind"), marker.item("Value"));
        // Whether a generic type is a source may depend on its arguments.
        if generics.type_params().next().is_some() {
            let bound = parse_quote!(Self: #runtime::InfoSource<#kind>);
            generics.make_where_clause().predicates.push(bound);
        }
        let name_is_taken = names.contains(&name);
        if !name_is_taken {
            let (docs, visibility) = (key.docs(&runtime, &name), &item.vis);
            let asked = marker.ask(quote!(self));
            accessors.extend(quote! {
                #docs
                #[inline]
                #visibility fn #name(&self) -> #runtime::Result<#value> {
                    #asked.read()
                }
            });
            names.push(name.clone());
        }
        let row = Row::query(key, marker, Some(quote!(Self::#name)));
        // A repeated key repeats its name too, and that is only one mistake.
        if errors.check(rows.push(row)).is_some() && name_is_taken {
            let message = format!("another accessor is called `{name}`: add `name = ...` to one");
            errors.push(Error::new(name.span(), message));
        }
    }

    let (name, (params, arguments, bounds)) = (&item.ident, generics.split_for_impl());
    let properties = rows.properties(&generics, &[]);
    quote!(#item impl #params #name #arguments #bounds { #accessors } #properties #errors)
}
