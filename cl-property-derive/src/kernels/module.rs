//! Runs the stages, and puts each problem at the argument that it is about.

use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;

use cl_source::declarations::{Arena, File, Files, Found, Kernel, Problem, parse};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Error, Ident, LitStr, Result, Token, Visibility};

use super::args::KernelsArgs;
use super::generate::{generate, is_buffer};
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
    if let Some(folder) = args.include.iter().find(|folder| !root.join(folder.value()).is_dir()) {
        return Err(unreadable(folder, "there is no such folder"));
    }
    let arena = Arena::default();
    let mut files =
        Files::new(&arena, root, args.include.iter().map(|it| it.value().into()).collect());
    let roots =
        args.files.iter().map(|name| open(name, &mut files, args)).collect::<Result<_>>()?;
    let unit = parse(&mut files, &args.prelude, roots).map_err(|problem| locate(&problem, args))?;
    let kernels = chosen(unit.kernels, args, errors);
    let items = generate(args, &unit.source, &kernels, &unit.types, errors);
    // `include_bytes!` makes Cargo rebuild the crate when one of the files changes.
    let paths = files.paths().filter_map(Path::to_str);
    Ok(quote!(#items #(const _: &[u8] = ::core::include_bytes!(#paths);)*))
}

fn open<'a>(name: &LitStr, files: &mut Files<'a>, args: &KernelsArgs) -> Result<Rc<File<'a>>> {
    let file = files.open(&name.value()).map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound => unreadable(name, "there is no such file"),
        _ => unreadable(name, &error.to_string()),
    })?;
    file.map_err(|problem| locate(&problem, args))
}

fn unreadable(path: &LitStr, cause: &str) -> Error {
    let message = format!("cannot read `{}`: {cause}. Paths start beside Cargo.toml", path.value());
    Error::new(path.span(), message)
}

/// The kernels that are not skipped, and that can be read.
fn chosen<'a>(found: Vec<Found<'a>>, args: &KernelsArgs, errors: &mut Errors) -> Vec<Kernel<'a>> {
    for name in args.skip.iter().filter(|name| found.iter().all(|it| *name != it.name)) {
        errors.push(Error::new(name.span(), format!("there is no kernel `{name}` to skip")));
    }
    let (mut kernels, mut names, mut problems) =
        (Vec::new(), HashSet::new(), Vec::<(Problem, Vec<_>)>::new());
    for Found { name, kernel } in
        found.into_iter().filter(|it| args.skip.iter().all(|skip| skip != it.name))
    {
        match kernel {
            Ok(kernel) if names.insert(name) => kernels.push(kernel),
            Ok(kernel) => errors
                .push(locate(&kernel.place.problem(format!("`{name}` is defined twice")), args)),
            Err(problem) => match problems.iter_mut().find(|(known, _)| *known == problem) {
                Some((_, names)) => names.push(name),
                None => problems.push((problem, vec![name])),
            },
        }
    }
    if problems.is_empty() {
        check_nullable(&kernels, args, errors);
    }
    for (mut problem, names) in problems {
        problem.message +=
            &format!("\nto leave out the kernels that need it, add `skip({})`", names.join(", "));
        errors.push(locate(&problem, args));
    }
    kernels
}

fn check_nullable(kernels: &[Kernel<'_>], args: &KernelsArgs, errors: &mut Errors) {
    for nullable in &args.nullable {
        let is_in = |Kernel { name, parameters, .. }: &Kernel<'_>| {
            parameters.iter().any(|it| is_buffer(it) && nullable.covers(name, it.name))
        };
        if !kernels.iter().any(is_in) {
            let (name, kernel) = (&nullable.parameter, nullable.kernel.as_ref());
            let which = kernel.map(|kernel| format!(" `{kernel}`")).unwrap_or_default();
            let message = format!("no kernel{which} has a `global` or `constant` pointer `{name}`");
            errors.push(Error::new(name.span(), message));
        }
    }
}

/// Rust cannot point into a `.cl` file, so the error goes on that file's name in the attribute.
/// An error in a header goes on the first name.
fn locate(problem: &Problem, args: &KernelsArgs) -> Error {
    let file = args.files.iter().find(|name| name.value() == problem.file).or(args.files.first());
    Error::new(file.map_or_else(Span::call_site, LitStr::span), &problem.message)
}
