//! How generated code reaches `cl_runtime`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::Path;

/// The path given as `crate = path`, if any.
#[derive(Clone, Default)]
pub struct Runtime(pub Option<Path>);

impl Runtime {
    /// The crate's path, placed at `span` so that errors about it point at the caller's token.
    pub fn at(&self, span: Span) -> TokenStream {
        match &self.0 {
            Some(path) => path.to_token_stream(),
            None => quote_spanned!(span=> ::cl_runtime),
        }
    }
}

impl ToTokens for Runtime {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.at(Span::call_site()));
    }
}
