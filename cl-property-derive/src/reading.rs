//! The steps between a query and its accessor or field: `raw`, `into` and `with`, and the error's conversion.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Ident, Result, Type};

use crate::key::Marker;
use crate::options::Options;
use crate::written_type;

/// The type that the query is decoded as, before any conversion.
pub fn decoded_type(marker: &Marker, options: &Options) -> TokenStream {
    let runtime = &options.runtime;
    match raw_format(marker, options) {
        Some(format) => quote!(<#format as #runtime::types::raw::RawFormat>::Raw),
        None => marker.item("Value"),
    }
}

/// The query's format, if the option `raw` asks for its C type.
fn raw_format(marker: &Marker, options: &Options) -> Option<TokenStream> {
    options.given("raw").map(|_| checked(&marker.item("Format"), "has_c_type", options))
}

/// The type `subject`, named so that it gives one error if it fails the runtime's function `check`.
pub fn checked(subject: &TokenStream, check: &str, options: &Options) -> TokenStream {
    let (runtime, check) = (&options.runtime, Ident::new(check, Span::call_site()));
    quote!(<#subject as #runtime::__private::Checked<{ #runtime::__private::#check::<#subject>() }>>::Itself)
}

/// Applies the options to the expression `asked`. `target` is the type that a conversion makes, unless
/// an alias hides it.
///
/// Every call of the chain is placed at the key, as `asked` is. Each repeats the bound on the source,
/// and rustc reports a failed bound once for each place.
pub fn adapted(
    asked: &TokenStream,
    marker: &Marker,
    options: &Options,
    target: Option<&Type>,
) -> TokenStream {
    let span = marker.span;
    let decoded = match raw_format(marker, options) {
        Some(format) => quote_spanned!(span=> #asked.raw::<#format>()),
        None => quote_spanned!(span=> #asked.value()),
    };
    if options.conversion().is_none() {
        return decoded;
    }
    let how = whole_or_each_item(options, target);
    let target = target.map_or(quote_spanned!(span=> _), ToTokens::to_token_stream);
    match &options.with {
        Some(function) => {
            // A function that does not fit is reported at its inferred type.
            let inferred = quote_spanned!(function.span()=> _);
            quote_spanned!(span=> #decoded.with::<#target, _, #inferred>(#function))
        }
        None => quote_spanned!(span=> #decoded.into::<#target, #how>()),
    }
}

/// The marker of how `From` is applied. A `Vec` is converted item by item.
pub fn whole_or_each_item(options: &Options, target: Option<&Type>) -> TokenStream {
    let runtime = &options.runtime;
    match target {
        Some(target) if written_type::is_named(target, "Vec") => {
            quote!(#runtime::__private::EachItem)
        }
        _ => quote!(#runtime::__private::Whole),
    }
}

/// The function that makes the caller's error. An error type that needs one is reported at `span`.
pub fn error_conversion(options: &Options, span: Span) -> TokenStream {
    let span = options.error.as_ref().map_or(span, Spanned::span);
    let runtime = options.runtime.at(span);
    options.map_err.clone().unwrap_or(quote_spanned!(span=> #runtime::__private::from_error()))
}

/// The error type of a function whose signature the macro writes.
pub fn error_type(options: &Options) -> Result<TokenStream> {
    let runtime = &options.runtime;
    match (&options.error, &options.map_err) {
        (Some(error), _) => Ok(error.clone()),
        (None, None) => Ok(quote!(#runtime::Error)),
        (None, Some(function)) => Err(Error::new_spanned(
            function,
            "name the type that `map_err` makes: add `error = Type`",
        )),
    }
}
