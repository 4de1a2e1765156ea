//! The arguments that say where the OpenCL C is.

use proc_macro2::Span;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Ident, LitStr, Result, Token};

use crate::attr::list;

/// A file, or the text of `source = "..."`.
pub struct SourceArg {
    /// The file's path, or the name that messages give the text.
    pub name: PathArg,
    pub text: Option<String>,
}

impl SourceArg {
    /// `number` counts the texts from 1.
    pub fn inline(text: &LitStr, number: usize) -> Self {
        let path = if number == 1 { "<source>".to_owned() } else { format!("<source {number}>") };
        let name = PathArg { path, span: text.span(), variables: Vec::new() };
        Self { name, text: Some(text.value()) }
    }
}

/// A path in quotes, or one that `concat!` and `env!` make, as for `include_str!`.
pub struct PathArg {
    pub path: String,
    pub span: Span,
    /// The environment variables that the path is made of.
    pub variables: Vec<String>,
}

impl PathArg {
    pub fn is_next(input: ParseStream) -> bool {
        input.peek(LitStr) || input.peek(Ident) && input.peek2(Token![!])
    }

    fn literal_or_variable(input: ParseStream) -> Result<Self> {
        if input.peek(LitStr) {
            let text: LitStr = input.parse()?;
            return Ok(Self { path: text.value(), span: text.span(), variables: Vec::new() });
        }
        let expected = "expected a path in quotes, or `concat!(env!(\"OUT_DIR\"), \"/name.cl\")`";
        let span = input.span();
        let names = match input.parse::<Ident>().is_ok_and(|it| it == "env") {
            true => {
                input.parse::<Token![!]>().and_then(|_| list(input, <LitStr as Parse>::parse))?
            }
            false => Vec::new(),
        };
        let name = names.first().ok_or_else(|| Error::new(span, expected))?;
        let variable = name.value();
        let path = std::env::var(&variable).map_err(|_| {
            let cure = if variable == "OUT_DIR" {
                ": Cargo sets it only for a crate with a build script"
            } else {
                ""
            };
            Error::new(
                name.span(),
                format!("the environment variable `{variable}` is not set{cure}"),
            )
        })?;
        Ok(Self { path, span, variables: vec![variable] })
    }
}

impl Parse for PathArg {
    fn parse(input: ParseStream) -> Result<Self> {
        if !input.fork().parse::<Ident>().is_ok_and(|name| name == "concat") {
            return Self::literal_or_variable(input);
        }
        let (concat, _): (Ident, Token![!]) = (input.parse()?, input.parse()?);
        let parts = list(input, Self::literal_or_variable)?;
        let path = parts.iter().map(|part| &*part.path).collect();
        let span = parts.last().map_or(concat.span(), |last| last.span);
        Ok(Self { path, span, variables: parts.into_iter().flat_map(|it| it.variables).collect() })
    }
}
