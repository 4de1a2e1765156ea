//! `#[cl_property]` on a type: the first attribute expands the whole stack.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{DeriveInput, Error, Ident, Result, Type, parse_quote};

use crate::accessor::{Accessor, Subject};
use crate::attr::is_cl_property;
use crate::errors::Errors;
use crate::options::{Options, Place};
use crate::rows::Rows;
use crate::{reading, written_type};

pub fn expand(first: TokenStream, mut item: DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let (defaults, properties) = take_stack(first, &mut item, &mut errors);
    crate::source::pass_on_crate(&mut item, &defaults.runtime);

    let (mut rows, mut generics) =
        (Rows::of_struct(&defaults.runtime, &item), item.generics.clone());
    let (mut names, mut methods) = (Vec::new(), TokenStream::new());
    for mut options in properties {
        options.inherit(&defaults);
        let Some(accessor) = errors.check(accessor(&options)) else { continue };
        let Some(name) = errors.check(accessor_name(&accessor)) else { continue };
        // Whether a generic type is a source may depend on its arguments.
        if generics.type_params().next().is_some() && options.source.is_none() {
            let bound = source_bound(&accessor);
            generics.make_where_clause().predicates.push(parse_quote!(#bound));
        }
        let name_is_taken = names.contains(&name);
        if !name_is_taken {
            let vis = options.vis.clone().unwrap_or(item.vis.to_token_stream());
            let output = &accessor.output;
            methods.extend(accessor.method(&name, &quote!(#vis fn #name(&self) -> #output)));
            names.push(name.clone());
        }
        // A repeated key repeats its name too, and that is only one mistake.
        let row = accessor.row(Some(quote!(Self::#name)));
        if (!defaults.has_map() || errors.check(rows.push(row)).is_some()) && name_is_taken {
            let message = format!("another accessor is called `{name}`: add `name = ...` to one");
            errors.push(Error::new(name.span(), message));
        }
    }

    let (name, (params, arguments, bounds)) = (&item.ident, generics.split_for_impl());
    let properties = defaults.has_map().then(|| rows.properties(&generics, &[]));
    quote!(#item impl #params #name #arguments #bounds { #methods } #properties #errors)
}

/// Removes the other attributes from `item`. Gives the options for the whole struct, and those of each accessor.
fn take_stack(
    first: TokenStream,
    item: &mut DeriveInput,
    errors: &mut Errors,
) -> (Options, Vec<Options>) {
    let mut stack = vec![syn::parse2(first)];
    for attr in item.attrs.extract_if(.., |attr| is_cl_property(&attr.meta)) {
        stack.push(Options::from_meta(&attr.meta));
    }
    let (mut defaults, mut properties) = (None, Vec::new());
    for options in stack {
        let Some(options) = errors.check(options) else { continue };
        if options.names_a_property() {
            properties.push(options);
        } else {
            errors.check(options.become_defaults(&mut defaults, Place::WholeWrapper));
        }
    }
    let mut defaults = defaults.unwrap_or_default();
    defaults.adopt_crate(&properties);
    (defaults, properties)
}

fn accessor(options: &Options) -> Result<Accessor<'_>> {
    options.check(Place::Wrapper)?;
    let subject = Subject::new(options, options.value_type.as_ref())?;
    let mut value = match (&subject, options.conversion()) {
        (Subject::Snapshot(snapshot), _) => snapshot.to_token_stream(),
        (Subject::Query(_, marker), None) => reading::decoded_type(marker, options),
        (Subject::Query(..), Some(span)) => {
            let unnamed = Error::new(span, "name the accessor's type: write `into = Type`");
            options.value_type.as_ref().ok_or(unnamed)?.to_token_stream()
        }
    };
    if options.given("optional").is_some() {
        value = quote!(::core::option::Option<#value>);
    }
    let error = reading::error_type(options)?;
    let output = parse_quote!(::core::result::Result<#value, #error>);
    Ok(Accessor { options, subject, receiver: Default::default(), output })
}

fn accessor_name(accessor: &Accessor) -> Result<Ident> {
    match (&accessor.options.name, &accessor.subject) {
        (Some(name), _) => Ok(name.clone()),
        (None, Subject::Query(key, _)) => key.accessor_name(),
        (None, Subject::Snapshot(snapshot)) => name_in_snake_case(snapshot).ok_or_else(|| {
            Error::new_spanned(
                snapshot,
                "no method name can be made from this type: add `name = ...`",
            )
        }),
    }
}

/// `MemoryLimits` gives `memory_limits`, and `GPULimits` `gpulimits`.
fn name_in_snake_case(snapshot: &Type) -> Option<Ident> {
    let type_name = &written_type::last_segment(snapshot)?.ident;
    let (mut name, mut is_after_lower_case) = (String::new(), false);
    for letter in type_name.to_string().chars() {
        if is_after_lower_case && letter.is_ascii_uppercase() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
        is_after_lower_case = letter.is_ascii_lowercase();
    }
    crate::key::is_free_name(&name).then(|| Ident::new(&name, type_name.span()))
}

/// The bound under which the struct answers the accessor's queries.
fn source_bound(accessor: &Accessor) -> TokenStream {
    let runtime = &accessor.options.runtime;
    match &accessor.subject {
        Subject::Query(_, marker) => {
            let kind = marker.item("Kind");
            quote!(Self: #runtime::InfoSource<#kind>)
        }
        Subject::Snapshot(snapshot) => quote!(#snapshot: #runtime::__private::ReadsFrom<Self>),
    }
}
