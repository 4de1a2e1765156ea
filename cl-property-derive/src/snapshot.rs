//! `#[derive(ClProperties)]`: a struct whose fields are read once.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, Error, Field, Result};

use crate::attr::{PropertyArgs, is_cl_property, lone_crate_option};
use crate::errors::Errors;
use crate::key::Key;
use crate::rows::{Row, Rows};
use crate::runtime::Runtime;

pub fn expand(item: &DeriveInput) -> TokenStream {
    let Data::Struct(data) = &item.data else {
        let message = "`ClProperties` keeps each query in a field: derive it on a struct";
        return Error::new(item.ident.span(), message).into_compile_error();
    };
    let mut errors = Errors::default();
    let outer_crate = errors.check(outer_crate(&item.attrs)).flatten();
    let annotations: Vec<_> = data.fields.iter().map(annotation).collect();
    let field_crate =
        annotations.iter().find_map(|args| args.as_ref().ok()?.as_ref()?.runtime.0.clone());

    let runtime = Runtime(outer_crate.or(field_crate));

    let mut rows = Rows::of_struct(&runtime, item);
    let (mut object, mut kinds, mut initialisers) = (None, Vec::new(), Vec::new());
    for ((field, member), args) in data.fields.iter().zip(data.fields.members()).zip(annotations) {
        let value = args.and_then(|args| {
            let Some(args) = args else {
                return Ok(quote_spanned!(field.ty.span()=> ::core::default::Default::default()));
            };
            args.reject_name("field")?;
            let marker = args.key.marker(&runtime)?;
            check_object(&args.key, &mut object)?;
            kinds.push(marker.item("Kind"));
            // Both uses of the field's type go through one expression, so a wrong type gives one error.
            let field_type = &field.ty;
            let access = quote!(#runtime::__private::field::<#marker, #field_type>());
            let collect = quote!(#access.collect(&self.#member, builder););
            rows.push(Row { key: args.key, marker: Some(marker), conditions: vec![], collect })?;
            Ok(quote!(#access.read(source, &mut support)?))
        });
        let value = value.unwrap_or_else(Error::into_compile_error);
        initialisers.push(quote!(#member: #value));
    }

    let (name, visibility) = (&item.ident, &item.vis);
    let (params, arguments, bounds) = item.generics.split_for_impl();
    let properties = rows.properties(&item.generics, &[]);
    quote! {
        impl #params #name #arguments #bounds {
            /// Reads every field from `source`. An `Option` is `None` if its query is unsupported.
            #visibility fn query(
                source: &(impl ?::core::marker::Sized #(+ #runtime::InfoSource<#kinds>)*),
            ) -> #runtime::Result<Self> {
                let mut support = <#runtime::__private::SupportCheck as ::core::default::Default>::default();
                ::core::result::Result::Ok(Self { #(#initialisers),* })
            }
        }
        #properties
        #errors
    }
}

fn outer_crate(attrs: &[Attribute]) -> Result<Option<syn::Path>> {
    let mut path = None;
    for attr in attrs.iter().filter(|attr| is_cl_property(&attr.meta)) {
        let message = "on a snapshot, keys go on the fields: only `crate = path` goes here";
        let option = lone_crate_option(attr.meta.require_list()?.tokens.clone());
        path = Some(option.ok_or_else(|| Error::new_spanned(attr, message))?);
    }
    Ok(path)
}

fn annotation(field: &Field) -> Result<Option<PropertyArgs>> {
    let mut attrs = field.attrs.iter().filter(|attr| is_cl_property(&attr.meta));
    let first = attrs.next().map(|attr| PropertyArgs::from_meta(&attr.meta));
    match attrs.next() {
        Some(attr) => Err(Error::new_spanned(attr, "a field has one key: remove this attribute")),
        None => first.transpose(),
    }
}

/// `first` is the object of the snapshot's first query, which the others must share.
fn check_object(key: &Key, first: &mut Option<&'static str>) -> Result<()> {
    let Some(object) = key.object() else { return Ok(()) };
    match *first.get_or_insert(object) {
        first if first == object => Ok(()),
        first => Err(key.error(format_args!(
            "this is a {object} query in a snapshot of {first} queries: move it to another struct"
        ))),
    }
}
