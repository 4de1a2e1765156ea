//! The arguments of the two attributes.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, Ident, LitStr, Meta, Path, Result, Token};

use crate::key::Key;
use crate::runtime::Runtime;

/// `#[cl_property(KEY, name = ident, crate = path)]`
#[derive(Clone)]
pub struct PropertyArgs {
    pub key: Key,
    pub name: Option<Ident>,
    pub runtime: Runtime,
}

impl Parse for PropertyArgs {
    fn parse(input: ParseStream) -> Result<Self> {
        let start = input.span();
        let (mut key, mut name, mut runtime) = (None, None, None);
        comma_separated(input, || {
            if !input.peek2(Token![=]) {
                let second_key = input.error("write one key in each `#[cl_property]`");
                return key.replace(input.parse()?).map_or(Ok(()), |_| Err(second_key));
            }
            let option = option_name(input)?;
            match option.to_string().as_str() {
                "name" if input.peek(syn::LitStr) => {
                    set_once(&mut name, &option, input.parse::<syn::LitStr>()?.parse()?)
                }
                "name" => set_once(&mut name, &option, input.parse()?),
                "crate" => set_once(&mut runtime, &option, input.call(Path::parse_mod_style)?),
                _ => Err(unknown(&option, "`name = ident` or `crate = path`")),
            }
        })?;
        let missing = "expected a key, as in `#[cl_property(\"CL_DEVICE_NAME\")]`";
        Ok(Self { key: key.ok_or(Error::new(start, missing))?, name, runtime: Runtime(runtime) })
    }
}

impl PropertyArgs {
    pub fn from_meta(meta: &Meta) -> Result<Self> {
        meta.require_list()?.parse_args()
    }

    /// On a method or a field the caller has already chosen the name.
    pub fn reject_name(&self, place: &str) -> Result<()> {
        self.name.as_ref().map_or(Ok(()), |name| {
            let message = format!("remove `name = {name}`: the {place} has its own name");
            Err(Error::new(name.span(), message))
        })
    }
}

/// Compares only the path's last segment, so that a re-exported macro is recognised too.
pub fn is_cl_property(meta: &Meta) -> bool {
    meta.path().segments.last().is_some_and(|last| last.ident == "cl_property")
}

/// `#[cl_properties(section = "Title", sections("Title", ...), crate = path)]`
#[derive(Default)]
pub struct BlockArgs {
    pub section: Option<LitStr>,
    pub sections: Option<Vec<LitStr>>,
    pub runtime: Runtime,
}

impl Parse for BlockArgs {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut args = Self::default();
        comma_separated(input, || {
            let option = option_name(input)?;
            match option.to_string().as_str() {
                "section" => set_once(&mut args.section, &option, input.parse()?),
                "sections" => set_once(&mut args.sections, &option, section_titles(input)?),
                "crate" => {
                    set_once(&mut args.runtime.0, &option, input.call(Path::parse_mod_style)?)
                }
                _ => Err(unknown(
                    &option,
                    "`section = \"Title\"`, `sections(\"Title\", ...)` or `crate = path`",
                )),
            }
        })?;
        match (&args.section, &args.sections) {
            (Some(title), Some(_)) => Err(Error::new(
                title.span(),
                "a block is a section or lists the sections: move `sections(...)` to another block",
            )),
            _ => Ok(args),
        }
    }
}

fn section_titles(input: ParseStream) -> Result<Vec<LitStr>> {
    let titles = list(input, <LitStr as Parse>::parse)?;
    for (index, title) in titles.iter().enumerate() {
        if titles[..index].iter().any(|earlier| earlier.value() == title.value()) {
            return Err(Error::new(title.span(), "this section is listed twice: remove one"));
        }
    }
    Ok(titles)
}

/// The items in `(a, b, c)`.
pub fn list<T>(input: ParseStream, item: fn(ParseStream) -> Result<T>) -> Result<Vec<T>> {
    let inside;
    syn::parenthesized!(inside in input);
    Ok(Punctuated::<T, Token![,]>::parse_terminated_with(&inside, item)?.into_iter().collect())
}

/// The path in arguments that are exactly `crate = path`.
pub fn lone_crate_option(args: TokenStream) -> Option<Path> {
    let parser = |input: ParseStream| {
        input.parse::<Token![crate]>()?;
        input.parse::<Token![=]>()?;
        input.call(Path::parse_mod_style)
    };
    syn::parse::Parser::parse2(parser, args).ok()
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
