//! Errors are emitted beside the expansion, not instead of it, so that code which uses the item
//! still compiles and one mistake gives one message.

use proc_macro2::TokenStream;
use quote::ToTokens;

#[derive(Default)]
pub struct Errors(TokenStream);

impl Errors {
    pub fn push(&mut self, error: syn::Error) {
        self.0.extend(error.into_compile_error());
    }

    /// The value, or `None` once the error is recorded.
    pub fn check<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.0.to_tokens(tokens);
    }
}
