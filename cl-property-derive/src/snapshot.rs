//! `#[derive(ClProperties)]`: a struct whose fields are read once.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, Error, Field, Member, Result};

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

    let mut snapshot = Snapshot::new(item, Runtime(outer_crate.or(field_crate)));
    for ((field, member), args) in data.fields.iter().zip(data.fields.members()).zip(annotations) {
        let value = args.and_then(|args| match args {
            Some(args) => snapshot.read(field, &member, args),
            None => Ok(quote_spanned!(field.ty.span()=> ::core::default::Default::default())),
        });
        let value = value.unwrap_or_else(Error::into_compile_error);
        snapshot.initialisers.push(quote!(#member: #value));
    }
    let impls = snapshot.impls();
    quote!(#impls #errors)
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

struct Snapshot<'a> {
    item: &'a DeriveInput,
    runtime: Runtime,
    /// The object of the first query, which the others must share.
    object: Option<&'static str>,
    kinds: Vec<TokenStream>,
    initialisers: Vec<TokenStream>,
    rows: Rows,
}

impl<'a> Snapshot<'a> {
    fn new(item: &'a DeriveInput, runtime: Runtime) -> Self {
        let (name, (_, arguments, _)) = (&item.ident, item.generics.split_for_impl());
        Self {
            item,
            kinds: Vec::new(),
            object: None,
            initialisers: Vec::new(),
            rows: Rows::new(&runtime, quote!(#name #arguments)),
            runtime,
        }
    }

    /// Adds the field to the map, and returns the expression that reads it.
    fn read(&mut self, field: &Field, member: &Member, args: PropertyArgs) -> Result<TokenStream> {
        args.reject_name("field")?;
        let marker = args.key.marker(&self.runtime)?;
        self.check_object(&args.key)?;
        self.kinds.push(marker.item("Kind"));

        // Both uses of the field's type go through one expression, so a wrong type gives one error.
        let (runtime, field_type) = (&self.runtime, &field.ty);
        let access = quote!(#runtime::__private::field::<#marker, #field_type>());
        let collect = quote!(#access.collect(&self.#member, builder););
        self.rows.push(Row { key: args.key, marker: Some(marker), conditions: vec![], collect })?;
        Ok(quote!(#access.read(source, &mut support)?))
    }

    fn check_object(&mut self, key: &Key) -> Result<()> {
        let Some(object) = key.object() else { return Ok(()) };
        match *self.object.get_or_insert(object) {
            first if first == object => Ok(()),
            first => Err(key.error(format_args!(
                "this is a {object} query in a snapshot of {first} queries: move it to another struct"
            ))),
        }
    }

    fn impls(&self) -> TokenStream {
        let Self { item, runtime, kinds, initialisers, .. } = self;
        let (name, visibility) = (&item.ident, &item.vis);
        let (params, arguments, bounds) = item.generics.split_for_impl();
        let properties = self.rows.properties(&item.generics, &[]);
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
        }
    }
}
