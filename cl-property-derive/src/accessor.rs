//! An accessor and its row of the map, for a wrapper struct and for a method alike.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Ident, Result, Token, Type};

use crate::key::{Key, Marker};
use crate::options::Options;
use crate::rows::Row;
use crate::runtime::Runtime;
use crate::{reading, written_type};

/// What an accessor reads.
pub enum Subject<'a> {
    Query(&'a Key, Marker),
    /// The snapshot of the option `flatten`.
    Snapshot(&'a Type),
}

impl<'a> Subject<'a> {
    /// `value_type` is the type that the accessor gives, if the user wrote it.
    pub fn new(options: &'a Options, value_type: Option<&'a Type>) -> Result<Self> {
        match (&options.key, value_type) {
            (Some(key), _) => Ok(Self::Query(key, key.marker(&options.runtime)?)),
            (None, Some(snapshot)) => Ok(Self::Snapshot(snapshot)),
            (None, None) => Err(Error::new(
                options.given("flatten").unwrap_or(Span::call_site()),
                "name the snapshot: write `flatten = Limits` on a struct, or return `Result<Limits>`",
            )),
        }
    }
}

pub struct Accessor<'a> {
    pub options: &'a Options,
    pub subject: Subject<'a>,
    pub receiver: Token![self],
    pub output: Type,
}

impl Accessor<'_> {
    /// The whole method, with its docs and body.
    pub fn method(&self, name: &Ident, signature: &TokenStream) -> TokenStream {
        let Self { options, output, .. } = self;
        let docs = self.docs(name);
        let (import, asked) = self.asked(self.receiver.to_token_stream());
        let map_err = reading::error_conversion(options, output.span());
        let body = match &self.subject {
            Subject::Query(_, marker) => {
                let target = written_type::first_argument(output).map(written_type::without_option);
                let reading = reading::adapted(&asked, marker, options, target);
                quote_spanned!(marker.span=> #reading.read::<#output, _>(#map_err))
            }
            Subject::Snapshot(_) => quote!(#asked.read().map_err(#map_err)),
        };
        quote!(#docs #[inline] #signature { #import #body })
    }

    /// The row that asks the source again. Naming the accessor's `path` keeps it from counting as dead code.
    pub fn row(&self, path: Option<TokenStream>) -> Row {
        let (import, asked) = self.asked(quote!(self));
        let mention = path.map(|path| quote!(let _ = #path;));
        let (key, marker) = match &self.subject {
            Subject::Query(key, marker) => (Some((*key).clone()), Some(marker.clone())),
            Subject::Snapshot(_) => (None, None),
        };
        let (span, builder) =
            (key.as_ref().map_or(Span::call_site(), |key| key.span), quote!(builder));
        Row {
            key,
            marker,
            source: self.options.source.as_ref().map(ToString::to_string),
            conditions: Vec::new(),
            collect: quote_spanned!(span=> #import #mention #asked.collect(#builder);),
        }
    }

    /// The source, ready to be asked, and before it the import that this expression needs.
    fn asked(&self, receiver: TokenStream) -> (TokenStream, TokenStream) {
        let Options { runtime, source, .. } = self.options;
        let (source_type, (import, source)) = match source {
            Some(source) => ("_", lent(runtime, source)),
            None => ("Self", (TokenStream::new(), receiver)),
        };
        let asked = match &self.subject {
            Subject::Query(_, marker) => marker.ask(source_type, &source),
            Subject::Snapshot(snapshot) => {
                let runtime = runtime.at(snapshot.span());
                quote_spanned!(snapshot.span()=> #runtime::__private::flatten::<#snapshot, _>(#source))
            }
        };
        (import, asked)
    }

    /// A sentence for the accessor's docs, and an alias so that searching for the key finds it.
    fn docs(&self, name: &Ident) -> TokenStream {
        let Options { runtime, source, .. } = self.options;
        let (sentence, alias) = match self.subject {
            Subject::Query(Key { text: key, own_marker, .. }, _) => {
                // A binding with a `source` of its own may not show this crate to its users.
                let sentence = match (own_marker, &runtime.0, source) {
                    (None, None, None) => format!("Reads [`{key}`](cl_runtime::info::{key})."),
                    _ => format!("Reads `{key}`."),
                };
                // rustc rejects an alias that repeats the item's name.
                (sentence, (name != key).then(|| quote!(#[doc(alias = #key)])))
            }
            Subject::Snapshot(_) => ("Reads every field of the snapshot.".to_owned(), None),
        };
        let errors = "# Errors\nFails if the driver refuses a query, or if its reply is malformed.";
        quote!(#[doc = ""] #[doc = #sentence] #[doc = ""] #[doc = #errors] #alias)
    }
}

/// An import, and a reference to the value of `expression`, which may be a reference already.
pub fn lent(runtime: &Runtime, expression: &TokenStream) -> (TokenStream, TokenStream) {
    let reference = quote_spanned!(expression.span()=> (#expression).lend_to_macro());
    (quote!(use #runtime::__private::Lend as _;), reference)
}
