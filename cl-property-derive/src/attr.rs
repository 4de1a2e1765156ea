//! The pieces from which the attributes' arguments are parsed.

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Error, Ident, Meta, Result, Token};

/// Compares only the path's last segment, so that a re-exported macro is recognised too.
pub fn is_cl_property(meta: &Meta) -> bool {
    meta.path().segments.last().is_some_and(|last| last.ident == "cl_property")
}

/// The items in `(a, b, c)`.
pub fn list<T>(input: ParseStream, item: fn(ParseStream) -> Result<T>) -> Result<Vec<T>> {
    let inside;
    syn::parenthesized!(inside in input);
    Ok(Punctuated::<T, Token![,]>::parse_terminated_with(&inside, item)?.into_iter().collect())
}

/// The expression that is the value of `option`. It runs to the next comma and is left for rustc to
/// parse, which spares dependants the build time of syn's `full` feature.
pub fn expression(input: ParseStream, option: &Ident) -> Result<TokenStream> {
    let mut tokens = TokenStream::new();
    while !is_at_end_of_argument(input) {
        tokens.extend([input.parse::<TokenTree>()?]);
    }
    if tokens.is_empty() {
        return Err(Error::new(option.span(), format!("`{option}` needs a value: add `= ...`")));
    }
    Ok(tokens)
}

pub fn is_at_end_of_argument(input: ParseStream) -> bool {
    input.is_empty() || input.peek(Token![,])
}

pub fn comma_separated(
    input: ParseStream,
    mut parse_one: impl FnMut() -> Result<()>,
) -> Result<()> {
    while !input.is_empty() {
        parse_one()?;
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(())
}

pub fn option_name(input: ParseStream) -> Result<Ident> {
    let name = input.call(Ident::parse_any)?;
    input.parse::<Option<Token![=]>>()?;
    Ok(name)
}

pub fn set_once<T>(slot: &mut Option<T>, option: &Ident, value: T) -> Result<()> {
    match slot.replace(value) {
        Some(_) => Err(Error::new(option.span(), format!("`{option}` is given twice: remove one"))),
        None => Ok(()),
    }
}

pub fn unknown(option: &Ident, expected: &str) -> Error {
    Error::new(option.span(), format!("unknown option `{option}`: expected {expected}"))
}
