//! Reads the source once for each choice of the generic types, and puts each problem at the argument
//! that it is about.

use std::collections::HashSet;
use std::rc::Rc;

use cl_source::declarations::{
    Arena, Constant, File, Files, Found, Id, Kernel, Parameter, Passed, Preprocessed, Problem,
    Types, Unit, parse,
};
use proc_macro2::Span;
use syn::{Error, Result};

use super::args::{KernelsArgs, PathArg, SourceArg, choices};
use crate::errors::Errors;

/// What the source declares with one type for each name in `generic(...)`.
pub struct Variant<'a> {
    /// The index of each generic's type.
    pub choice: Vec<usize>,
    /// The macros of `define(...)` and then of `generic(...)`, each as it would follow `-D`.
    pub defines: Vec<String>,
    pub source: Preprocessed<'a>,
    pub types: Types<'a>,
    /// The kernels that are not skipped, and that can be read in every variant.
    pub kernels: Vec<Kernel<'a>>,
    pub constants: Vec<Constant<'a>>,
    pub enums: Vec<Id>,
}

/// At least one variant. A kernel that cannot be read is left out, and its problem goes to `errors`.
pub fn read<'a>(
    args: &KernelsArgs,
    files: &mut Files<'a>,
    arena: &'a Arena,
    errors: &mut Errors,
) -> Result<Vec<Variant<'a>>> {
    let roots: Vec<_> =
        args.sources.iter().map(|it| open(it, files, arena, args)).collect::<Result<_>>()?;
    let (mut variants, mut unread) = (Vec::new(), Vec::new());
    for choice in choices(&args.generics) {
        let mut prelude = args.prelude.clone();
        let chosen = args.generics.iter().zip(&choice);
        prelude
            .defines
            .extend(chosen.map(|(it, index)| format!("{}={}", it.name, it.types[*index].name)));
        let Unit { source, types, kernels, constants, enums, stray, .. } =
            parse(files, &prelude, roots.clone()).map_err(|problem| locate(&problem, args))?;
        if let Some(problem) = source.overridden.as_ref().or(stray.as_ref()) {
            return Err(locate(problem, args));
        }
        let (kernels, defines) = (readable(kernels, &mut unread), prelude.defines);
        variants.push(Variant { choice, defines, source, types, kernels, constants, enums });
    }
    leave_out(&mut variants, unread, args, errors);
    Ok(variants)
}

fn open<'a>(
    SourceArg { name, text }: &SourceArg,
    files: &mut Files<'a>,
    arena: &'a Arena,
    args: &KernelsArgs,
) -> Result<Rc<File<'a>>> {
    let file = match text {
        Some(text) => File::new(&name.path, text, arena),
        None => files.open(&name.path).map_err(|error| match error.kind() {
            _ if name.path.contains(['{', '\n']) => {
                Error::new(name.span, "this is not a path: write `source = ` before OpenCL C text")
            }
            std::io::ErrorKind::NotFound => unreadable(name, "there is no such file"),
            _ => unreadable(name, &error.to_string()),
        })?,
    };
    file.map_err(|problem| locate(&problem, args))
}

pub fn unreadable(PathArg { path, span, .. }: &PathArg, cause: &str) -> Error {
    Error::new(*span, format!("cannot read `{path}`: {cause}. Paths start beside Cargo.toml"))
}

/// The kernels that can be read. The names of the others go to `unread`.
fn readable<'a>(found: Vec<Found<'a>>, unread: &mut Vec<(&'a str, Problem)>) -> Vec<Kernel<'a>> {
    let (mut kernels, mut names) = (Vec::new(), HashSet::new());
    for Found { name, kernel } in found {
        match kernel {
            Ok(kernel) if names.insert(name) => kernels.push(kernel),
            Ok(kernel) => {
                unread.push((name, kernel.place.problem(format!("`{name}` is defined twice"))))
            }
            Err(problem) => unread.push((name, problem)),
        }
    }
    kernels
}

/// Removes the kernels that are skipped or `unread`, with one error for each problem of the latter.
fn leave_out(
    variants: &mut [Variant<'_>],
    unread: Vec<(&str, Problem)>,
    args: &KernelsArgs,
    errors: &mut Errors,
) {
    let read = variants.iter().flat_map(|it| &it.kernels).map(|kernel| kernel.name);
    let all = Vec::from_iter(read.chain(unread.iter().map(|(name, _)| *name)));
    for name in args.skip.iter().filter(|skip| all.iter().all(|name| *skip != name)) {
        errors.push(Error::new(name.span(), format!("there is no kernel `{name}` to skip")));
    }
    let mut gone = HashSet::<String>::from_iter(args.skip.iter().map(ToString::to_string));
    let mut problems = Vec::<(Problem, Vec<_>)>::new();
    for (name, problem) in unread.into_iter().filter(|(name, _)| gone.insert((*name).to_owned())) {
        match problems.iter_mut().find(|(known, _)| *known == problem) {
            Some((_, names)) => names.push(name),
            None => problems.push((problem, vec![name])),
        }
    }
    variants.iter_mut().for_each(|it| it.kernels.retain(|kernel| !gone.contains(kernel.name)));
    if problems.is_empty() {
        check_nullable(&variants[0].kernels, args, errors);
    }
    for (mut problem, names) in problems {
        problem.message +=
            &format!("\nto leave out the kernels that need it, add `skip({})`", names.join(", "));
        errors.push(locate(&problem, args));
    }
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

pub fn is_buffer(parameter: &Parameter<'_>) -> bool {
    matches!(parameter.passed, Passed::Pointer { space: "global" | "constant", .. })
}

/// Rust cannot point into a `.cl` file, so the error goes on that file's name in the attribute.
/// An error in a header goes on the first name.
fn locate(problem: &Problem, args: &KernelsArgs) -> Error {
    let names = || args.sources.iter().map(|source| &source.name);
    let file = names().find(|name| name.path == problem.file).or(names().next());
    Error::new(file.map_or_else(Span::call_site, |name| name.span), &problem.message)
}
