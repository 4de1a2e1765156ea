//! `#[cl_property]` on a method: fills in a missing body.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, Error, Generics, Ident, Lifetime, Result, ReturnType, Token, Type};

use crate::accessor::{Accessor, Subject};
use crate::attr::is_cl_property;
use crate::options::{Options, Place};
use crate::written_type;

pub fn expand(args: TokenStream, item: TokenStream) -> TokenStream {
    let parser = |input: ParseStream| Ok((input.call(Attribute::parse_outer)?, input.parse()?));
    let Ok((mut attrs, method)): Result<(_, Method)> = parser.parse2(item.clone()) else {
        let message = "put `#[cl_property]` on a struct or a method, \
                       or on a field under `#[derive(ClProperties)]`";
        let error = Error::new(Span::call_site(), message).into_compile_error();
        return quote!(#item #error);
    };
    let repeated = attrs.extract_if(.., |attr| is_cl_property(&attr.meta)).last();
    let expansion = match repeated {
        Some(attr) => Err(Error::new_spanned(attr, "a method has one key: remove this attribute")),
        None => syn::parse2(args).and_then(|options| method.complete(&options)),
    };
    let expansion = expansion.unwrap_or_else(|error| method.failing_with(error));
    quote!(#(#attrs)* #expansion)
}

/// A method after its attributes.
///
/// The body stays opaque, so a half-typed one does not take `properties()` away in an editor.
/// Parsing no more than this also spares dependants the build time of syn's `full` feature.
pub struct Method {
    /// Everything before the body.
    signature: TokenStream,
    pub name: Ident,
    pub is_generic: bool,
    inputs: Group,
    output: ReturnType,
    pub body: Option<Group>,
}

impl Parse for Method {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut signature = TokenStream::new();
        while !input.peek(Token![fn]) {
            if input.peek(Token![;]) || input.peek(syn::token::Brace) {
                return Err(input.error("expected a method"));
            }
            input.parse::<TokenTree>()?.to_tokens(&mut signature);
        }
        let keyword: Token![fn] = input.parse()?;
        let name: Ident = input.parse()?;
        let generics: Generics = input.parse()?;
        let inputs: Group = input.parse()?;
        let output: ReturnType = input.parse()?;
        let bounds: Option<syn::WhereClause> = input.parse()?;
        let body = match input.parse::<Option<Token![;]>>()? {
            Some(_) => None,
            None => Some(input.parse()?),
        };
        signature.extend(quote!(#keyword #name #generics #inputs #output #bounds));
        let is_generic = !generics.params.is_empty() || bounds.is_some();
        Ok(Self { signature, name, is_generic, inputs, output, body })
    }
}

impl ToTokens for Method {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.signature.to_tokens(tokens);
        match &self.body {
            Some(body) => body.to_tokens(tokens),
            None => tokens.extend(quote!(;)),
        }
    }
}

impl Method {
    /// The accessor that this method is, or `None` if the method has a body of its own.
    pub fn accessor<'a>(&'a self, options: &'a Options) -> Result<Option<Accessor<'a>>> {
        options.check(if self.body.is_some() { Place::Computed } else { Place::Method })?;
        let receiver = self.receiver()?;
        if self.has_arguments() && options.source.is_none() {
            return Err(self.wrong_inputs());
        }
        let output = self.output()?;
        if self.body.is_some() {
            return Ok(None);
        }
        let subject = Subject::new(options, written_type::first_argument(output))?;
        Ok(Some(Accessor { options, subject, receiver, output: output.clone() }))
    }

    pub fn output(&self) -> Result<&Type> {
        match &self.output {
            ReturnType::Type(_, output) => Ok(output),
            ReturnType::Default => Err(Error::new(
                self.name.span(),
                "a property returns its value: add `-> Result<...>`",
            )),
        }
    }

    /// Whether anything follows the receiver.
    pub fn has_arguments(&self) -> bool {
        let is_comma =
            |token: &TokenTree| matches!(token, TokenTree::Punct(it) if it.as_char() == ',');
        self.inputs.stream().into_iter().skip_while(|token| !is_comma(token)).nth(1).is_some()
    }

    /// The method's own `self` token, which hygiene requires.
    fn receiver(&self) -> Result<Token![self]> {
        let receiver = |input: ParseStream| {
            input.parse::<Token![&]>()?;
            input.parse::<Option<Lifetime>>()?;
            let receiver = input.parse()?;
            input.parse::<TokenStream>()?;
            Ok(receiver)
        };
        receiver.parse2(self.inputs.stream()).map_err(|_| self.wrong_inputs())
    }

    fn wrong_inputs(&self) -> Error {
        let message = "a property takes `&self`, and other arguments only for its `source = ...`";
        Error::new(self.inputs.span(), message)
    }

    fn complete(&self, options: &Options) -> Result<TokenStream> {
        let Some(accessor) = self.accessor(options)? else { return Ok(self.to_token_stream()) };
        Ok(accessor.method(&self.name, &self.signature))
    }

    /// Keeps the method, so that its callers do not fail as well.
    fn failing_with(&self, error: Error) -> TokenStream {
        let (signature, error) = (&self.signature, error.into_compile_error());
        quote!(#[allow(unused)] #signature { #error })
    }
}
