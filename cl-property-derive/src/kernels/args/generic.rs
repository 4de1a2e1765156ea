//! `generic(REAL = [float, double])`.

use cl_source::built_in::Numeric;
use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, Ident, Result, Token};

/// A macro, and the types that it stands for in turn.
pub struct GenericArg {
    pub name: Ident,
    pub types: Vec<TypeArg>,
}

/// A built-in scalar or vector.
pub struct TypeArg {
    /// As it is written, such as `unsigned int`.
    pub name: String,
    pub numeric: Numeric,
    pub span: Span,
}

impl Parse for GenericArg {
    fn parse(input: ParseStream) -> Result<Self> {
        let name = input.call(Ident::parse_any)?.unraw();
        let too_few = || {
            let example = format!("as in `{name} = [float, double]`. For one type, use `define`");
            Error::new(
                name.span(),
                format!("`generic` takes a list of two or more types, {example}"),
            )
        };
        if input.parse::<Token![=]>().is_err() || !input.peek(syn::token::Bracket) {
            return Err(too_few());
        }
        let inside;
        syn::bracketed!(inside in input);
        let types = Vec::from_iter(Punctuated::<TypeArg, Token![,]>::parse_terminated(&inside)?);
        if types.len() < 2 { Err(too_few()) } else { Ok(Self { name, types }) }
    }
}

impl Parse for TypeArg {
    fn parse(input: ParseStream) -> Result<Self> {
        let (span, mut name) = (input.span(), input.call(Ident::parse_any)?.to_string());
        if let Some(second) = input.parse::<Option<Ident>>()? {
            name += &format!(" {second}");
        }
        let numeric = Numeric::named(&name).ok_or_else(|| {
            let cure = "write OpenCL C's name of a number, such as `float`, `uint` or `double2`";
            Error::new(span, format!("`{name}` is not a built-in type: {cure}"))
        })?;
        Ok(Self { name, numeric, span })
    }
}

/// For each way to choose one type of each generic, the index of each type. The last generic changes
/// fastest, and without generics there is one empty choice.
pub fn choices(generics: &[GenericArg]) -> Vec<Vec<usize>> {
    generics.iter().fold(vec![Vec::new()], |choices, generic| {
        let extended = |choice: Vec<usize>| {
            (0..generic.types.len()).map(move |it| [&choice[..], &[it]].concat())
        };
        choices.into_iter().flat_map(extended).collect()
    })
}
