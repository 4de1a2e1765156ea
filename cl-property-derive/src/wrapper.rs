//! `#[cl_property]` on a type: the first attribute expands the whole stack.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Generics, Ident, Result, parse_quote};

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
    let mut wrapper = Wrapper::new(&item, runtime);
    for args in properties {
        errors.check(wrapper.add(args));
    }
    let impls = wrapper.impls();
    quote!(#item #impls #errors)
}

struct Wrapper<'a> {
    item: &'a DeriveInput,
    runtime: Runtime,
    generics: Generics,
    names: Vec<Ident>,
    accessors: TokenStream,
    rows: Rows,
}

impl<'a> Wrapper<'a> {
    fn new(item: &'a DeriveInput, runtime: Runtime) -> Self {
        let (name, (_, arguments, _)) = (&item.ident, item.generics.split_for_impl());
        Self {
            item,
            generics: item.generics.clone(),
            names: Vec::new(),
            accessors: TokenStream::new(),
            rows: Rows::new(&runtime, quote!(#name #arguments)),
            runtime,
        }
    }

    fn add(&mut self, PropertyArgs { key, name, .. }: PropertyArgs) -> Result<()> {
        let runtime = &self.runtime;
        let marker = key.marker(runtime)?;
        let name = name.map_or_else(|| key.accessor_name(), Ok)?;
        let (kind, value) = (marker.item("Kind"), marker.item("Value"));
        let (docs, visibility) = (key.docs(runtime, &name), &self.item.vis);
        let asked = marker.ask(quote!(self));
        let accessor = quote! {
            #docs
            #[inline]
            #visibility fn #name(&self) -> #runtime::Result<#value> {
                #asked.read()
            }
        };

        // Whether a generic type is a source may depend on its arguments.
        if self.generics.type_params().next().is_some() {
            let bound = parse_quote!(Self: #runtime::InfoSource<#kind>);
            self.generics.make_where_clause().predicates.push(bound);
        }
        let name_is_taken = self.names.contains(&name);
        if !name_is_taken {
            self.accessors.extend(accessor);
            self.names.push(name.clone());
        }
        self.rows.push(Row::query(key, marker, Some(quote!(Self::#name))))?;
        if name_is_taken {
            let message = format!("another accessor is called `{name}`: add `name = ...` to one");
            return Err(syn::Error::new(name.span(), message));
        }
        Ok(())
    }

    fn impls(&self) -> TokenStream {
        let (name, accessors) = (&self.item.ident, &self.accessors);
        let (params, arguments, bounds) = self.generics.split_for_impl();
        let properties = self.rows.properties(&self.generics, &[]);
        quote! {
            impl #params #name #arguments #bounds { #accessors }
            #properties
        }
    }
}
