//! Runs the stages, and fills the module.

use std::path::Path;

use cl_source::declarations::{Arena, Files};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Error, Ident, Result, Token, Visibility};

use super::args::KernelsArgs;
use super::generate::generate;
use super::variants::{read, unreadable};
use crate::errors::Errors;

/// `root` is the folder at which paths start.
pub fn expand(args: TokenStream, item: TokenStream, root: &Path) -> TokenStream {
    let Ok((head, content)) = head_and_content.parse2(item.clone()) else {
        let message = "`#[cl_kernels]` goes on a module with braces, as in `mod sim {}`";
        let error = Error::new(Span::call_site(), message).into_compile_error();
        return quote!(#item #error);
    };
    let mut errors = Errors::default();
    let items = syn::parse2(args).and_then(|args| items(&args, root, &mut errors));
    let items = errors.check(items);
    quote!(#head { #content #items #errors })
}

/// Splits a module into what is before its braces and what is inside them.
fn head_and_content(input: ParseStream) -> Result<(TokenStream, TokenStream)> {
    let attributes = input.call(Attribute::parse_outer)?;
    let (visibility, _, name): (Visibility, Token![mod], Ident) =
        (input.parse()?, input.parse()?, input.parse()?);
    let content;
    syn::braced!(content in input);
    Ok((quote!(#(#attributes)* #visibility mod #name), content.parse()?))
}

fn items(args: &KernelsArgs, root: &Path, errors: &mut Errors) -> Result<TokenStream> {
    if let Some(folder) = args.include.iter().find(|folder| !root.join(&folder.path).is_dir()) {
        return Err(unreadable(folder, "there is no such folder"));
    }
    let arena = Arena::default();
    let mut files =
        Files::new(&arena, root, args.include.iter().map(|it| (&it.path).into()).collect());
    let variants = read(args, &mut files, &arena, errors)?;
    let items = generate(args, root, &variants, errors)?;
    // These macros make Cargo rebuild the crate when a file or a variable changes.
    let paths = files.paths().filter_map(Path::to_str);
    let named = args.sources.iter().map(|source| &source.name).chain(&args.include);
    let variables = named.flat_map(|path| &path.variables);
    Ok(quote! {
        #items
        #(const _: &[u8] = ::core::include_bytes!(#paths);)*
        #(const _: &str = ::core::env!(#variables);)*
    })
}
