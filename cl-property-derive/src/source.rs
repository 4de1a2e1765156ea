//! `#[derive(InfoSource)]`: a struct that answers what one of its fields answers.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Attribute, Data, DeriveInput, Error, Field, Member, Meta, Path, Result, Type, parse_quote,
};

use crate::attr::{PropertyArgs, is_cl_property, lone_crate_option};
use crate::errors::Errors;
use crate::runtime::Runtime;

pub fn expand(item: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let runtime = Runtime(errors.check(crate_path(item)).flatten());
    let (name, (_, arguments, _)) = (&item.ident, item.generics.split_for_impl());
    let source_trait = quote!(#runtime::InfoSource<__Kind>);
    let mut generics = item.generics.clone();
    generics.params.push(parse_quote!(__Kind));

    let methods = match errors.check(source_field(item)) {
        Some((member, field)) => {
            let (source_type, source) = behind_references(&field.ty, quote!(self.#member));
            generics.make_where_clause().predicates.push(parse_quote!(#source_type: #source_trait));
            forwarding(&runtime, &quote!(<#source_type as #source_trait>), &quote!(&#source))
        }
        // The impl is still there, so that its users give no errors of their own.
        None => quote! {
            fn read_info(&self, _: u32, _: &mut [u8]) -> ::core::result::Result<usize, #runtime::Status> {
                ::core::unreachable!()
            }
        },
    };
    let (params, _, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #params #source_trait for #name #arguments #bounds { #methods }
        #errors
    }
}

/// Tells a derive below a stack of `#[cl_property]` where the crate is, since the derive will
/// not see those attributes.
pub fn pass_on_crate(item: &mut DeriveInput, runtime: &Runtime) {
    let derives_it = |attr: &Attribute| {
        let names = |list: &syn::MetaList| list.tokens.to_string().contains("InfoSource");
        attr.path().is_ident("derive") && attr.meta.require_list().is_ok_and(names)
    };
    if let Some(path) = runtime.0.as_ref().filter(|_| item.attrs.iter().any(derives_it)) {
        item.attrs.push(parse_quote!(#[cl_source(crate = #path)]));
    }
}

fn marks(attrs: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attrs.iter().filter(|attr| attr.path().is_ident("cl_source"))
}

fn crate_path(item: &DeriveInput) -> Result<Option<Path>> {
    let option = |attr: &Attribute| {
        let given =
            attr.meta.require_list().ok().and_then(|it| lone_crate_option(it.tokens.clone()));
        given.ok_or_else(|| {
            let message = "`#[cl_source]` goes on a field, and its only option is `crate = path`";
            Error::new_spanned(attr, message)
        })
    };
    let fields =
        if let Data::Struct(data) = &item.data { data.fields.iter().collect() } else { vec![] };
    let on_fields = fields.into_iter().flat_map(|field| marks(&field.attrs));
    let with_options = on_fields.filter(|attr| !matches!(attr.meta, Meta::Path(_)));
    let own: Vec<Path> =
        marks(&item.attrs).chain(with_options).map(option).collect::<Result<_>>()?;

    let stack = item.attrs.iter().filter(|attr| is_cl_property(&attr.meta));
    let of_stack = stack.filter_map(|attr| PropertyArgs::from_meta(&attr.meta).ok()?.runtime.0);
    Ok(own.into_iter().chain(of_stack).next())
}

fn source_field(item: &DeriveInput) -> Result<(Member, &Field)> {
    let about_item = |message| Err(Error::new(item.ident.span(), message));
    let Data::Struct(data) = &item.data else {
        return about_item("`InfoSource` forwards to a field: derive it on a struct");
    };
    let mut fields = Vec::from_iter(data.fields.members().zip(&data.fields));
    if let Some(second) = fields.iter().flat_map(|(_, field)| marks(&field.attrs)).nth(1) {
        return Err(Error::new_spanned(second, "a struct has one source: remove this attribute"));
    }
    match fields.iter().position(|(_, field)| marks(&field.attrs).next().is_some()) {
        Some(marked) => Ok(fields.remove(marked)),
        None if fields.len() == 1 => Ok(fields.remove(0)),
        None if fields.is_empty() => {
            about_item("`InfoSource` forwards to a field: add one, such as a device")
        }
        None => about_item("mark the field that answers queries with `#[cl_source]`"),
    }
}

/// A reference cannot be a source itself, because any crate could make it a `RawHandle`.
fn behind_references(field_type: &Type, place: TokenStream) -> (&Type, TokenStream) {
    match field_type {
        Type::Reference(reference) => behind_references(&reference.elem, quote!(*#place)),
        Type::Group(group) => behind_references(&group.elem, place),
        _ => (field_type, place),
    }
}

fn forwarding(runtime: &Runtime, inner: &TokenStream, source: &TokenStream) -> TokenStream {
    let (option, query) = (quote!(::core::option::Option), quote!(#runtime::info::QueryInfo));
    let reply = quote!(#option<#runtime::Result<::std::vec::Vec<u8>>>);
    quote! {
        #[inline(always)]
        fn read_info(&self, id: u32, out: &mut [u8]) -> ::core::result::Result<usize, #runtime::Status> {
            #inner::read_info(#source, id, out)
        }

        fn read_strings(&self, query: &'static #query) -> #reply {
            #inner::read_strings(#source, query)
        }

        fn read_saved(&self, query: &'static #query) -> #reply {
            #inner::read_saved(#source, query)
        }

        fn support(&self, query: &#query) -> #option<#runtime::__private::Support> {
            #inner::support(#source, query)
        }

        fn obstacle(&self) -> #option<#runtime::Error> {
            #inner::obstacle(#source)
        }
    }
}
