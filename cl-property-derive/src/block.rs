//! `#[cl_properties]` on an `impl` block.
//!
//! This macro only reads the methods. Their own attributes expand them and report their mistakes,
//! so a faulty method is left out of the map in silence.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Generics, Meta, MetaList, Result, Token, Type};

use crate::attr::{BlockArgs, PropertyArgs, is_cl_property};
use crate::errors::Errors;
use crate::method::Method;
use crate::rows::{Row, Rows};
use crate::runtime::Runtime;

pub fn expand(args: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let Ok(mut block) = syn::parse2::<Block>(item.clone()) else {
        errors.push(Error::new(Span::call_site(), "put `#[cl_properties]` on an `impl` block"));
        return quote!(#item #errors);
    };
    let args: BlockArgs = errors.check(syn::parse2(args)).unwrap_or_default();

    let mut rows = Rows::new(&args.runtime, &block.self_type);
    let owner = match &block.trait_path {
        Some(trait_path) => quote!(<Self as #trait_path>),
        None => quote!(Self),
    };
    for member in &mut block.members {
        let mut annotations = Annotations::default();
        for attr in &mut member.attrs {
            annotations.visit(&mut attr.meta, &[], &args.runtime);
        }
        for row in annotations.rows(&member.tokens, &owner, &args.runtime) {
            errors.check(rows.push(row));
        }
    }
    let impls = match &args.section {
        Some(title) => rows.section(&block.generics, title),
        None => rows.properties(&block.generics, &args.sections.unwrap_or_default()),
    };
    quote!(#block #impls #errors)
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
    properties: Vec<(PropertyArgs, Vec<TokenStream>)>,
    /// The predicates under which the member exists.
    conditions: Vec<TokenStream>,
}

impl Annotations {
    /// Also passes the block's `crate = path` on to each `cl_property`.
    fn visit(&mut self, meta: &mut Meta, enclosing: &[TokenStream], runtime: &Runtime) {
        let is_property = is_cl_property(meta);
        let Meta::List(MetaList { path, tokens, .. }) = meta else { return };
        if path.is_ident("cfg") {
            self.conditions.push(quote!(any(not(all(#(#enclosing),*)), #tokens)));
        } else if path.is_ident("cfg_attr") {
            let Ok((predicate, mut metas)) = cfg_attr.parse2(tokens.clone()) else { return };
            let enclosing = [enclosing, std::slice::from_ref(&predicate)].concat();
            for meta in &mut metas {
                self.visit(meta, &enclosing, runtime);
            }
            *tokens = quote!(#predicate, #metas);
        } else if is_property && let Ok(args) = syn::parse2::<PropertyArgs>(tokens.clone()) {
            if let (Some(path), None) = (&runtime.0, &args.runtime.0) {
                *tokens = quote!(crate = #path, #tokens);
            }
            self.properties.push((args, enclosing.to_vec()));
        }
    }

    fn rows(self, member: &TokenStream, owner: &TokenStream, runtime: &Runtime) -> Vec<Row> {
        let Ok(method) = syn::parse2::<Method>(member.clone()) else { return Vec::new() };
        let rows = self.properties.into_iter().filter_map(|(args, enclosing)| {
            let mut row = method_row(&method, args, owner, runtime).ok()?;
            row.conditions = [self.conditions.clone(), enclosing].concat();
            Some(row)
        });
        rows.collect()
    }
}

fn method_row(
    method: &Method,
    args: PropertyArgs,
    owner: &TokenStream,
    runtime: &Runtime,
) -> Result<Row> {
    let (_, output) = method.validate(&args)?;
    let (name, key) = (&method.name, args.key);
    if method.body.is_none() {
        let marker = key.marker(runtime)?;
        return Ok(Row::query(key, marker, (!method.is_generic).then(|| quote!(#owner::#name))));
    }
    // A type that no map can hold is reported at the return type, where the call is placed.
    let (text, receiver) = (&key.text, quote!(self));
    let span = syn::spanned::Spanned::span(output);
    let value = syn::Ident::new("value", Span::mixed_site().located_at(span));
    let collect = quote! {
        let #value = #owner::#name(#receiver);
        builder.computed(#text, #value);
    };
    Ok(Row { key, marker: None, conditions: Vec::new(), collect })
}

/// The arguments of `cfg_attr`: a predicate and the attributes under it.
fn cfg_attr(input: ParseStream) -> Result<(TokenStream, Punctuated<Meta, Token![,]>)> {
    let mut predicate = TokenStream::new();
    while input.parse::<Option<Token![,]>>()?.is_none() {
        input.parse::<TokenTree>()?.to_tokens(&mut predicate);
    }
    Ok((predicate, Punctuated::parse_terminated(input)?))
}
