//! The first argument of `#[cl_property]`, and what follows from its spelling.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::{Error, Ident, LitStr, Path, Result};

use crate::runtime::Runtime;

pub const EXPECTED_A_KEY: &str = "expected a key, as in `#[cl_property(\"CL_DEVICE_NAME\")]`";

const OBJECTS: [&str; 12] = [
    "platform",
    "device",
    "context",
    "queue",
    "mem",
    "image",
    "pipe",
    "sampler",
    "program",
    "kernel",
    "event",
    "profiling",
];

#[derive(Clone)]
pub struct Key {
    pub text: String,
    pub span: Span,
    /// Set when the key names a marker that the caller declared.
    pub own_marker: Option<Path>,
}

impl Parse for Key {
    fn parse(input: ParseStream) -> Result<Self> {
        if input.peek(LitStr) {
            let literal: LitStr = input.parse()?;
            return Ok(Self { text: literal.value(), span: literal.span(), own_marker: None });
        }
        let expected = input.error(EXPECTED_A_KEY);
        let path = input.call(Path::parse_mod_style).map_err(|_| expected.clone())?;
        let name = &path.segments.last().ok_or(expected)?.ident;
        let (text, span) = (name.to_string(), name.span());
        Ok(Self { text, span, own_marker: path.get_ident().is_none().then_some(path) })
    }
}

impl Key {
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(self.span, message)
    }

    /// The marker type of the query, for a key that must name one.
    pub fn marker(&self, runtime: &Runtime) -> Result<Marker> {
        let (span, runtime) = (self.span, runtime.at(self.span));
        let path = match &self.own_marker {
            Some(path) => path.to_token_stream(),
            None => {
                let name = self.query_name()?;
                quote_spanned!(span=> #runtime::info::#name)
            }
        };
        Ok(Marker { path, span, runtime })
    }

    fn query_name(&self) -> Result<Ident> {
        let is_name_character = |c: char| c.is_ascii_alphanumeric() || c == '_';
        if self.text.starts_with("CL_") && self.text.chars().all(is_name_character) {
            return Ok(Ident::new(&self.text, self.span));
        }
        Err(self.error(format_args!(
            "`{}` is not an OpenCL query: write its C name, such as \"CL_DEVICE_NAME\", \
             or put the key on a method with a body to compute it",
            self.text.escape_debug()
        )))
    }

    /// The accessor's default name: `CL_DEVICE_NAME` gives `name`, `CL_DEVICE_TYPE` `device_type`.
    pub fn accessor_name(&self) -> Result<Ident> {
        let lower = self.text.to_lowercase();
        let long = lower.strip_prefix("cl_").unwrap_or(&lower);
        let short = OBJECTS.iter().find_map(|object| long.strip_prefix(object)?.strip_prefix('_'));
        let name = short.into_iter().chain([long]).find(|name| is_free_name(name));
        name.map(|name| Ident::new(name, self.span))
            .ok_or_else(|| self.error("no method name can be made from this key: add `name = ...`"))
    }
}

/// Whether a generated method may have this name.
pub fn is_free_name(name: &str) -> bool {
    !matches!(name, "properties" | "gen") && syn::parse_str::<Ident>(name).is_ok()
}

/// The path of a query's marker type, placed at the key.
#[derive(Clone)]
pub struct Marker {
    path: TokenStream,
    pub span: Span,
    runtime: TokenStream,
}

impl Marker {
    /// The reference `source`, of the type `&source_type`, ready to be asked this query.
    ///
    /// The accessor and the map both use this expression. With a query of the wrong kind the two
    /// errors are then identical, and rustc prints one.
    pub fn ask(&self, source_type: &str, source: &TokenStream) -> TokenStream {
        let Self { path, span, runtime } = self;
        let source_type = Ident::new(source_type, *span);
        quote_spanned!(*span=> #runtime::__private::ask::<#path, #source_type>(#source))
    }

    /// An associated item of the marker, such as `Kind` or `Value`.
    pub fn item(&self, name: &str) -> TokenStream {
        let Self { path, span, runtime } = self;
        let name = Ident::new(name, *span);
        quote_spanned!(*span=> <#path as #runtime::Query>::#name)
    }
}

impl ToTokens for Marker {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.path.to_tokens(tokens);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accessor_names_drop_the_object_prefix_unless_the_rest_is_taken() {
        for (key, name) in [
            ("CL_DEVICE_NAME", "name"),
            ("CL_DRIVER_VERSION", "driver_version"),
            ("CL_DEVICE_TYPE", "device_type"),
            ("CL_CONTEXT_PROPERTIES", "context_properties"),
            ("CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES", "device_enqueue_capabilities"),
            ("CL_DEVICE_IMAGE2D_MAX_WIDTH", "image2d_max_width"),
            ("CL_DEVICE_3D_ACME", "device_3d_acme"),
            ("CL_MEMORY_ACME", "memory_acme"),
        ] {
            let key: Key = syn::parse_str(key).unwrap();
            assert_eq!(key.accessor_name().unwrap(), name);
        }
    }
}
