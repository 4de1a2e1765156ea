//! `#[derive(InfoSource)]`: a struct that answers what its fields answer.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{
    Attribute, Data, DeriveInput, Error, Field, Member, Meta, Path, Result, Type, parse_quote,
};

use crate::attr::{comma_separated, is_cl_property, option_name, set_once, unknown};
use crate::errors::Errors;
use crate::options::Options;
use crate::runtime::Runtime;

pub fn expand(item: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let mut runtime = crate_of_stack(item);
    errors.check(read_struct_marks(item, &mut runtime));
    let impls = match errors.check(routes(item, &mut runtime)) {
        Some(routes) => routes.iter().map(|route| route.expand(item, &runtime)).collect(),
        None => placeholder(item, &runtime),
    };
    quote!(#impls #errors)
}

/// The field that answers one kind of query, or every kind.
struct Route<'a> {
    kind: Option<Path>,
    member: Member,
    field: &'a Field,
}

impl Route<'_> {
    fn expand(&self, item: &DeriveInput, runtime: &Runtime) -> TokenStream {
        let (member, mut generics) = (&self.member, item.generics.clone());
        let kind = match &self.kind {
            Some(name) if name.get_ident().is_some() => {
                let runtime = runtime.at(name.span());
                quote_spanned!(name.span()=> #runtime::kind::#name)
            }
            Some(path) => path.to_token_stream(),
            None => {
                generics.params.push(parse_quote!(__Kind));
                quote!(__Kind)
            }
        };
        let source_trait = quote!(#runtime::InfoSource<#kind>);
        let (source_type, source) = behind_references(&self.field.ty, quote!(self.#member));
        // Without parameters there is nothing to bound. A field of the wrong kind then fails in the
        // methods, and the struct's users give no errors of their own.
        if !generics.params.is_empty() {
            generics.make_where_clause().predicates.push(parse_quote!(#source_type: #source_trait));
        }
        let methods =
            forwarding(runtime, &quote!(<#source_type as #source_trait>), &quote!(&#source));
        source_impl(item, &generics, &source_trait, &methods)
    }
}

/// An impl for a struct with a mistake, so that its users give no errors of their own.
fn placeholder(item: &DeriveInput, runtime: &Runtime) -> TokenStream {
    let mut generics = item.generics.clone();
    generics.params.push(parse_quote!(__Kind));
    let method = quote! {
        fn read_info(&self, _: u32, _: &mut [u8]) -> ::core::result::Result<usize, #runtime::Status> {
            ::core::unreachable!()
        }
    };
    source_impl(item, &generics, &quote!(#runtime::InfoSource<__Kind>), &method)
}

fn source_impl(
    item: &DeriveInput,
    generics: &syn::Generics,
    source_trait: &TokenStream,
    methods: &TokenStream,
) -> TokenStream {
    let (name, (_, arguments, _)) = (&item.ident, item.generics.split_for_impl());
    let (params, _, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #params #source_trait for #name #arguments #bounds { #methods }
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

/// The `crate = path` of the struct's `#[cl_property]` attributes.
fn crate_of_stack(item: &DeriveInput) -> Runtime {
    let mut stack = item.attrs.iter().filter(|attr| is_cl_property(&attr.meta));
    Runtime(stack.find_map(|attr| Options::from_meta(&attr.meta).ok()?.runtime.0))
}

/// The kinds that one `#[cl_source(kind = Device, crate = path)]` names. Its path goes to `runtime`.
fn read_mark(attr: &Attribute, runtime: &mut Runtime) -> Result<Vec<Path>> {
    let (mut kinds, mut path) = (Vec::new(), None);
    if !matches!(attr.meta, Meta::Path(_)) {
        attr.parse_args_with(|input: ParseStream| {
            comma_separated(input, || {
                let option = option_name(input)?;
                match option.to_string().as_str() {
                    "kind" => input.call(Path::parse_mod_style).map(|kind| kinds.push(kind)),
                    "crate" => set_once(&mut path, &option, input.call(Path::parse_mod_style)?),
                    _ => Err(unknown(&option, "`kind = Device`, another kind, or `crate = path`")),
                }
            })
        })?;
    }
    runtime.0 = path.or(runtime.0.take());
    Ok(kinds)
}

fn read_struct_marks(item: &DeriveInput, runtime: &mut Runtime) -> Result<()> {
    for attr in marks(&item.attrs) {
        if matches!(attr.meta, Meta::Path(_)) || !read_mark(attr, runtime)?.is_empty() {
            let message = "`#[cl_source]` goes on a field: only `crate = path` goes on the struct";
            return Err(Error::new_spanned(attr, message));
        }
    }
    Ok(())
}

fn routes<'a>(item: &'a DeriveInput, runtime: &mut Runtime) -> Result<Vec<Route<'a>>> {
    let about_item = |message| Err(Error::new(item.ident.span(), message));
    let Data::Struct(data) = &item.data else {
        return about_item("`InfoSource` forwards to a field: derive it on a struct");
    };
    let mut routes: Vec<Route> = Vec::new();
    for (member, field) in data.fields.members().zip(&data.fields) {
        for attr in marks(&field.attrs) {
            let kinds = read_mark(attr, runtime)?;
            if routes.first().is_some_and(|first| first.kind.is_none() || kinds.is_empty()) {
                let message =
                    "give each of several sources its kind, as in `#[cl_source(kind = Device)]`";
                return Err(Error::new_spanned(attr, message));
            }
            if kinds.is_empty() {
                routes.push(Route { kind: None, member: member.clone(), field });
            }
            for kind in kinds {
                if routes
                    .iter()
                    .any(|route| route.kind.as_ref().map(last_name) == Some(last_name(&kind)))
                {
                    return Err(Error::new_spanned(
                        kind,
                        "this kind has a source already: remove one",
                    ));
                }
                routes.push(Route { kind: Some(kind), member: member.clone(), field });
            }
        }
        if routes.is_empty() && data.fields.len() == 1 {
            routes.push(Route { kind: None, member, field });
        }
    }
    if data.fields.is_empty() {
        about_item("`InfoSource` forwards to a field: add one, such as a device")
    } else if routes.is_empty() {
        about_item("mark the field that answers queries with `#[cl_source]`")
    } else {
        Ok(routes)
    }
}

fn last_name(path: &Path) -> Option<&syn::Ident> {
    path.segments.last().map(|last| &last.ident)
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
