//! `#[cl_properties]` on an `impl` block.
//!
//! This macro only reads the methods. Their own attributes expand them and report their mistakes,
//! so a faulty method is left out of the map in silence.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Generics, Ident, LitStr, Meta, MetaList, Result, Token, Type};

use crate::accessor::lent;
use crate::attr::{comma_separated, is_cl_property, list, option_name, set_once, unknown};
use crate::errors::Errors;
use crate::key::Key;
use crate::method::Method;
use crate::options::Options;
use crate::rows::{Row, Rows};
use crate::runtime::Runtime;

pub fn expand(args: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let Ok(mut block) = syn::parse2::<Block>(item.clone()) else {
        errors.push(Error::new(Span::call_site(), "put `#[cl_properties]` on an `impl` block"));
        return quote!(#item #errors);
    };
    let args = syn::parse2(args).unwrap_or_else(|error: Error| {
        errors.push(error.clone());
        BlockArgs { defaults: Options::failing_with(error), ..BlockArgs::default() }
    });

    let mut rows = Rows::new(&args.defaults.runtime, &block.self_type);
    let owner = match &block.trait_path {
        Some(trait_path) => quote!(<Self as #trait_path>),
        None => quote!(Self),
    };
    for member in &mut block.members {
        let Ok(method) = syn::parse2::<Method>(member.tokens.clone()) else { continue };
        let mut annotations = Annotations::default();
        let defaults = method.body.is_none().then_some(&args.defaults);
        for attr in &mut member.attrs {
            annotations.visit(&mut attr.meta, &[], defaults);
        }
        for (options, conditions) in annotations.properties {
            let row = method_row(&method, &options, &owner, &args.defaults.runtime);
            let Some(mut row) = row.filter(|_| args.defaults.has_map()) else { continue };
            row.conditions = [annotations.conditions.clone(), conditions].concat();
            errors.check(rows.push(row));
        }
    }
    let impls = args.defaults.has_map().then(|| match &args.section {
        Some(title) => rows.section(&block.generics, title),
        None => rows.properties(&block.generics, &args.sections.unwrap_or_default()),
    });
    quote!(#block #impls #errors)
}

/// `#[cl_properties(section = "Title", sections("Title", ...), ...)]`
#[derive(Default)]
struct BlockArgs {
    section: Option<LitStr>,
    sections: Option<Vec<LitStr>>,
    /// The options that hold for every method.
    defaults: Options,
}

impl Parse for BlockArgs {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut args = Self::default();
        comma_separated(input, || {
            let option = option_name(input)?;
            match option.to_string().as_str() {
                "section" => set_once(&mut args.section, &option, input.parse()?),
                "sections" => set_once(&mut args.sections, &option, section_titles(input)?),
                "source" | "map_err" | "no_map" | "crate" => args.defaults.set(option, input),
                _ => Err(unknown(
                    &option,
                    "`section`, `sections`, `source`, `map_err`, `no_map` or `crate`",
                )),
            }
        })?;
        match (&args.section, &args.sections, args.defaults.given("no_map")) {
            (Some(title), Some(_), _) => Err(Error::new(
                title.span(),
                "a block is a section or lists the sections: move `sections(...)` to another block",
            )),
            (Some(_), _, Some(no_map)) | (_, Some(_), Some(no_map)) => {
                Err(Error::new(no_map, "sections are parts of the map: remove them or `no_map`"))
            }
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

struct Block {
    header: TokenStream,
    generics: Generics,
    trait_path: Option<Type>,
    self_type: Type,
    braces: syn::token::Brace,
    members: Vec<Member>,
}

struct Member {
    attrs: Vec<Attribute>,
    tokens: TokenStream,
}

impl Parse for Block {
    fn parse(input: ParseStream) -> Result<Self> {
        let attrs = input.call(Attribute::parse_outer)?;
        let unsafety: Option<Token![unsafe]> = input.parse()?;
        let keyword: Token![impl] = input.parse()?;
        let mut generics: Generics = input.parse()?;
        let first: Type = input.parse()?;
        let for_keyword: Option<Token![for]> = input.parse()?;
        let (trait_path, self_type) = match for_keyword {
            Some(_) => (Some(first), input.parse()?),
            None => (None, first),
        };
        generics.where_clause = input.parse()?;
        let bounds = &generics.where_clause;
        let header = quote! {
            #(#attrs)* #unsafety #keyword #generics #trait_path #for_keyword #self_type #bounds
        };

        let content;
        let braces = syn::braced!(content in input);
        let inner_attrs = content.call(Attribute::parse_inner)?;
        let mut members = vec![Member { attrs: inner_attrs, tokens: TokenStream::new() }];
        while !content.is_empty() {
            members.push(content.parse()?);
        }
        Ok(Self { header, generics, trait_path, self_type, braces, members })
    }
}

impl Parse for Member {
    /// Runs to the end of a method. Any other item may be cut in several, and is put back whole.
    fn parse(input: ParseStream) -> Result<Self> {
        let attrs = input.call(Attribute::parse_outer)?;
        if input.fork().parse::<Method>().is_ok() {
            return Ok(Self { attrs, tokens: input.parse::<Method>()?.into_token_stream() });
        }
        let mut tokens = TokenStream::new();
        while !input.is_empty() && !input.peek(Token![#]) {
            input.parse::<TokenTree>()?.to_tokens(&mut tokens);
        }
        Ok(Self { attrs, tokens })
    }
}

impl ToTokens for Block {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.header.to_tokens(tokens);
        self.braces.surround(tokens, |content| {
            for Member { attrs, tokens } in &self.members {
                content.extend(quote!(#(#attrs)* #tokens));
            }
        });
    }
}

/// What a member's attributes say about the map.
#[derive(Default)]
struct Annotations {
    /// Each `cl_property`, with the predicates of the `cfg_attr`s around it.
    properties: Vec<(Options, Vec<TokenStream>)>,
    /// The predicates under which the member exists.
    conditions: Vec<TokenStream>,
}

impl Annotations {
    /// Also passes the block's `defaults` on to each `cl_property`, which expands later.
    fn visit(&mut self, meta: &mut Meta, enclosing: &[TokenStream], defaults: Option<&Options>) {
        let is_property = is_cl_property(meta);
        let Meta::List(MetaList { path, tokens, .. }) = meta else { return };
        if path.is_ident("cfg") {
            self.conditions.push(quote!(any(not(all(#(#enclosing),*)), #tokens)));
        } else if path.is_ident("cfg_attr") {
            let Ok((predicate, mut metas)) = cfg_attr.parse2(tokens.clone()) else { return };
            let enclosing = [enclosing, std::slice::from_ref(&predicate)].concat();
            for meta in &mut metas {
                self.visit(meta, &enclosing, defaults);
            }
            *tokens = quote!(#predicate, #metas);
        } else if is_property {
            if let Some(defaults) = defaults {
                *tokens = defaults.passed_on_to(tokens);
            }
            if let Ok(options) = syn::parse2(tokens.clone()) {
                self.properties.push((options, enclosing.to_vec()));
            }
        }
    }
}

/// `None` for a faulty method, and for one with arguments, which has no single value to list.
fn method_row(
    method: &Method,
    options: &Options,
    owner: &TokenStream,
    runtime: &Runtime,
) -> Option<Row> {
    if method.has_arguments() {
        return None;
    }
    let name = &method.name;
    if let Some(accessor) = method.accessor(options).ok()? {
        return Some(accessor.row((!method.is_generic).then(|| quote!(#owner::#name))));
    }
    // A type that no map can hold is reported at the return type, where the call is placed.
    let value = Ident::new("value", Span::mixed_site().located_at(method.output().ok()?.span()));
    let add = match &options.key {
        Some(Key { text, .. }) => quote!(builder.computed(#text, #value)),
        None => {
            let (import, object) = lent(runtime, &value.to_token_stream());
            quote!(#import builder.flatten(#object))
        }
    };
    let collect = quote!(let #value = #owner::#name(self); #add;);
    Some(Row { key: options.key.clone(), collect, ..Row::default() })
}

/// The arguments of `cfg_attr`: a predicate and the attributes under it.
fn cfg_attr(input: ParseStream) -> Result<(TokenStream, Punctuated<Meta, Token![,]>)> {
    let mut predicate = TokenStream::new();
    while input.parse::<Option<Token![,]>>()?.is_none() {
        input.parse::<TokenTree>()?.to_tokens(&mut predicate);
    }
    Ok((predicate, Punctuated::parse_terminated(input)?))
}
