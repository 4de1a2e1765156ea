//! The arguments of `#[cl_property]`, and where each has a meaning.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Ident, LitStr, Meta, Path, Result, Token, Type, Visibility};

use crate::attr::{comma_separated, expression, is_at_end_of_argument, option_name, unknown};
use crate::key::{EXPECTED_A_KEY, Key};
use crate::runtime::Runtime;

const NAMES: &str = "`raw`, `into`, `with`, `optional`, `flatten`, `name`, `vis`, `source`, `error`, \
                     `map_err`, `no_map` or `crate`";

/// `#[cl_property(KEY, option, option = value)]`
#[derive(Clone, Default)]
pub struct Options {
    pub key: Option<Key>,
    /// The type in `into = Type` or `flatten = Type`.
    pub value_type: Option<Type>,
    pub with: Option<TokenStream>,
    pub name: Option<Ident>,
    pub vis: Option<TokenStream>,
    pub source: Option<TokenStream>,
    pub error: Option<TokenStream>,
    pub map_err: Option<TokenStream>,
    pub runtime: Runtime,
    /// The name of each option that was written, with a value or without.
    given: Vec<Ident>,
}

/// What an attribute stands on.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// A wrapper struct, for one accessor.
    Wrapper,
    /// A wrapper struct, without a key and for all of its accessors.
    WholeWrapper,
    /// A method without a body.
    Method,
    /// A method with a body.
    Computed,
    /// A snapshot's field.
    Field,
    /// A snapshot's struct.
    WholeSnapshot,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut options = Self::default();
        if input.is_empty() {
            return Err(Error::new(input.span(), EXPECTED_A_KEY));
        }
        comma_separated(input, || {
            if options.is_at_option(input) {
                return options.set(option_name(input)?, input);
            }
            let second_key =
                input.error("write one key in each `#[cl_property]`, and write it first");
            options.key.replace(input.parse()?).map_or(Ok(()), |_| Err(second_key))
        })?;
        Ok(options)
    }
}

impl Options {
    pub fn from_meta(meta: &Meta) -> Result<Self> {
        meta.require_list()?.parse_args()
    }

    /// Defaults for a block whose own could not be read. Each method then repeats that very error,
    /// which rustc prints once, and does not complain of a missing source or conversion.
    pub fn failing_with(error: Error) -> Self {
        let error = error.into_compile_error();
        Self { source: Some(error.clone()), map_err: Some(error), ..Self::default() }
    }

    /// A key needs no quotes, so a lone word is an option only where it cannot be the key.
    fn is_at_option(&self, input: ParseStream) -> bool {
        let rest = input.fork();
        let Ok(word) = rest.call(Ident::parse_any) else { return false };
        let follows_the_key = self.names_a_property() && !word.to_string().starts_with("CL_");
        let is_option = follows_the_key || word == "flatten" || word == "no_map";
        rest.peek(Token![=]) || (is_at_end_of_argument(&rest) && is_option)
    }

    /// Reads the value of `option`, if it takes one.
    pub fn set(&mut self, option: Ident, input: ParseStream) -> Result<()> {
        let (name, has_value) = (option.to_string(), !is_at_end_of_argument(input));
        let fail = |problem: &str| Err(Error::new(option.span(), format!("`{name}` {problem}")));
        if self.given(&name).is_some() {
            return fail("is given twice: remove one");
        }
        match name.as_str() {
            "raw" | "optional" | "no_map" if has_value => return fail("takes no value"),
            "into" | "flatten" if has_value => self.value_type = Some(input.parse()?),
            "raw" | "optional" | "no_map" | "into" | "flatten" => {}
            "name" if input.peek(LitStr) => self.name = Some(input.parse::<LitStr>()?.parse()?),
            "name" => self.name = Some(input.parse()?),
            "vis" => self.vis = Some(input.parse::<Visibility>()?.into_token_stream()),
            "error" => self.error = Some(input.parse::<Type>()?.into_token_stream()),
            "with" => self.with = Some(expression(input, &option)?),
            "source" => self.source = Some(expression(input, &option)?),
            "map_err" => self.map_err = Some(expression(input, &option)?),
            "crate" => self.runtime.0 = Some(input.call(Path::parse_mod_style)?),
            _ => return Err(unknown(&option, NAMES)),
        }
        self.given.push(option);
        Ok(())
    }

    /// Where the option was written, if it was.
    pub fn given(&self, name: &str) -> Option<Span> {
        self.given.iter().find(|option| *option == name).map(Ident::span)
    }

    pub fn names_a_property(&self) -> bool {
        self.key.is_some() || self.given("flatten").is_some()
    }

    pub fn has_map(&self) -> bool {
        self.given("no_map").is_none()
    }

    /// Where `into` or `with` was written, if the value is converted.
    pub fn conversion(&self) -> Option<Span> {
        self.given("with").or(self.given("into"))
    }

    /// Makes these options, which name no property, the `defaults` of their struct.
    pub fn become_defaults(self, defaults: &mut Option<Self>, place: Place) -> Result<()> {
        if defaults.is_some() {
            let message =
                "the options for the whole struct go in one attribute: add a key, or join the two";
            return Err(Error::new(self.given[0].span(), message));
        }
        defaults.insert(self).check(place)
    }

    /// Any one of a struct's `properties` may give `crate = path` for them all.
    pub fn adopt_crate(&mut self, properties: &[Self]) {
        let of_properties = properties.iter().find_map(|options| options.runtime.0.clone());
        self.runtime.0 = self.runtime.0.take().or(of_properties);
    }

    /// Takes from a struct's `defaults` what these options leave open.
    pub fn inherit(&mut self, defaults: &Self) {
        // An error type of the accessor's own must not get the function that makes the struct's.
        if self.error.is_none() {
            self.error.clone_from(&defaults.error);
            self.map_err = self.map_err.take().or(defaults.map_err.clone());
        }
        self.vis = self.vis.take().or(defaults.vis.clone());
        self.source = self.source.take().or(defaults.source.clone());
        self.runtime = defaults.runtime.clone();
    }

    /// A method's `arguments`, with those of these defaults that the method does not override.
    pub fn passed_on_to(&self, arguments: &TokenStream) -> TokenStream {
        let Ok(own) = syn::parse2::<Self>(arguments.clone()) else { return arguments.clone() };
        let source = self.source.iter().filter(|_| own.source.is_none());
        let map_err = self.map_err.iter().filter(|_| own.map_err.is_none());
        let path = self.runtime.0.iter().filter(|_| own.runtime.0.is_none());
        quote!(#(source = #source,)* #(map_err = #map_err,)* #(crate = #path,)* #arguments)
    }

    /// Fails at the first option that has no meaning at `place`.
    pub fn check(&self, place: Place) -> Result<()> {
        let is_whole_struct = matches!(place, Place::WholeWrapper | Place::WholeSnapshot);
        if !is_whole_struct && !self.names_a_property() {
            return Err(Error::new(self.given[0].span(), EXPECTED_A_KEY));
        }
        for option in &self.given {
            if let Some(reason) = self.objection(&option.to_string(), place) {
                return Err(Error::new(option.span(), format!("remove `{option}`: {reason}")));
            }
        }
        match &self.value_type {
            Some(written) if place != Place::Wrapper => Err(Error::new_spanned(
                written,
                "remove this type and its `=`: a method or a field has its own type",
            )),
            _ => Ok(()),
        }
    }

    fn objection(&self, option: &str, place: Place) -> Option<&'static str> {
        use Place::*;
        let is_flattened = self.given("flatten").is_some();
        Some(match (option, place) {
            ("flatten", _) if self.key.is_some() => "a property has a key or is flattened",
            ("crate" | "flatten", _) | ("no_map", WholeWrapper | WholeSnapshot) => return None,
            ("no_map", _) => {
                "it goes in `#[cl_properties]`, or in a struct's `#[cl_property]` that has no key"
            }
            ("name", Method | Computed) => "the method has its own name",
            ("name", Field) => "the field has its own name",
            (_, Computed) => "a method with a body reads no query",
            ("name" | "raw" | "into" | "with" | "optional", WholeWrapper | WholeSnapshot) => {
                "it goes after the key of one query"
            }
            ("raw" | "into" | "with" | "optional", _) if is_flattened => {
                "it goes on the fields of the flattened snapshot"
            }
            ("optional", Method) => "return `Result<Option<...>>` instead",
            ("optional", Field) => "make the field an `Option` instead",
            ("vis" | "error", Method) => "the method's signature says that already",
            ("source", Field | WholeSnapshot) => "a snapshot is read from the argument of `query`",
            ("vis" | "error" | "map_err", Field) => "it goes on the struct, under the derive",
            _ => return None,
        })
    }
}
