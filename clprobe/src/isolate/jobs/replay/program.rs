//! Building the code, and asking its compiler what the kernel's pointers point to.

use std::cell::LazyCell;
use std::{env, fs};

use anyhow::{Context as _, Result, anyhow, bail};
use cl_runtime::kernel::KernelArgInfo;
use cl_runtime::types::{AccessQualifier, AddressQualifier, TypeQualifier};
use cl_runtime::{Context, Error, Kernel, Program};
use cl_source::rewrite::{self, Answers, Shown, Stop};

use crate::capture::{Argument, Given, Manifest};
use crate::isolate::channel::{compiling, quietly};
use crate::output;
use crate::replay::{Element, Parameter, Recipe, Source};

/// A failure has the log, so prints are not shown.
pub fn build(context: &Context, recipe: &Recipe) -> Result<Program> {
    // SAFETY: the capture's hash shows that these are the bytes that a driver took before. One that
    // crashes on them all the same ends only this worker.
    quietly(|| unsafe {
        match recipe {
            Recipe::Source { sources, link_options } => {
                from_source(context, sources, link_options.as_deref())
            }
            Recipe::Compiled { file, options, is_il: true } => {
                Ok(Program::from_spirv(context, &fs::read(file)?, options)?)
            }
            Recipe::Compiled { file, options, is_il: false } => {
                Ok(Program::from_binaries(context, &[fs::read(file)?], options)?)
            }
        }
    })
}

/// NVIDIA's compiler fails on some sources, such as CLBlast's, if it is to keep their lines.
pub fn build_for_tools(context: &Context, recipe: &Recipe) -> Result<Program> {
    if let Some(Ok(program)) = recipe.with_line_info().map(|recipe| build(context, &recipe)) {
        return Ok(program);
    }
    let program = build(context, recipe)?;
    output::note("the compiler cannot keep this code's lines, so NVIDIA's tools will show none");
    Ok(program)
}

fn from_source(
    context: &Context,
    sources: &[Source],
    link_options: Option<&str>,
) -> Result<Program> {
    let mut parts = Vec::new();
    for Source { text, options, folder, .. } in sources {
        env::set_current_dir(folder)
            .with_context(|| format!("cannot enter {}", folder.display()))?;
        if link_options.is_none() {
            return Ok(Program::build(context, text, options)?);
        }
        parts.push(Program::compile(context, text, &[], options)?);
    }
    Ok(Program::link(context, &Vec::from_iter(&parts), link_options.unwrap_or_default())?)
}

/// Finds the kernel. PoCL renames a kernel that has the name of a built-in function.
pub fn kernel(program: &Program, name: &str) -> Result<Kernel> {
    Ok(program
        .kernel(name)
        .or_else(|error| program.kernel(&format!("_cl_{name}")).or(Err(error)))?)
}

/// The kernel's parameters, as the driver describes them now or did to the captured program.
pub fn parameters(kernel: &Kernel, recipe: &Recipe, manifest: &Manifest) -> Vec<Parameter> {
    // Our parser does not know the device's macros, so its layouts count only if the compiler agrees.
    let structs = LazyCell::new(|| {
        let structs = recipe.structs_of(&manifest.kernel)?;
        build(kernel.context(), &structs.confirming).ok().map(|_| structs.elements)
    });
    let parameter = |(index, (told, captured)): (usize, (KernelArgInfo<'_>, &Argument))| {
        let known = |told: cl_runtime::Result<String>, captured: &Option<String>| {
            told.ok().filter(|text| !text.is_empty()).or_else(|| captured.clone())
        };
        let type_name = known(told.arg_type_name(), &captured.type_name);
        let element = Element::of_argument(&captured.given, type_name.as_deref()).or_else(|| {
            captured.given.place()?;
            let built_in = told.built_in_type().and_then(Element::named);
            built_in.or_else(|| structs.as_ref()?.get(index)?.clone())
        });
        let is_read_only_image = matches!(captured.given, Given::Image { .. })
            && told.arg_access_qualifier() == Ok(AccessQualifier::READ_ONLY);
        Parameter {
            name: known(told.arg_name(), &captured.name),
            element: element.unwrap_or_else(Element::byte),
            may_be_written: !is_constant(&told) && !is_read_only_image,
        }
    };
    kernel.args().zip(&manifest.arguments).enumerate().map(parameter).collect()
}

/// Whether the parameter is a `const` or `constant` pointer.
pub fn is_constant(parameter: &KernelArgInfo<'_>) -> bool {
    parameter.arg_type_qualifier().is_ok_and(|it| it.contains(TypeQualifier::CONST))
        || parameter.arg_address_qualifier() == Ok(AddressQualifier::CONSTANT)
}

/// Builds the code, without the options that are one vendor's own if it must. Gives the recipe that worked.
pub fn build_anywhere(context: &Context, recipe: &Recipe) -> Result<(Program, Recipe)> {
    let build = |recipe: Recipe| build(context, &recipe).map(|it| (it, recipe));
    build(recipe.clone()).or_else(|error| recipe.with_standard_options().map_or(Err(error), build))
}

/// The kernel of this name, from [`build_anywhere`].
pub fn build_kernel(context: &Context, recipe: &Recipe, name: &str) -> Result<Kernel> {
    compiling("building the kernel");
    kernel(&build_anywhere(context, recipe)?.0, name)
}

/// The source with hooks, as this context's compiler reads it.
pub fn rewritten(context: &Context, source: &Source, shown: Shown) -> Result<rewrite::Program> {
    compiling("reading the kernel's source");
    let source =
        rewrite::Source::gather(source.text.as_bytes(), &source.options, &[], &source.folder);
    let mut answers = Answers::default();
    loop {
        match source.rewrite(&answers, shown) {
            Ok(program) => return Ok(program),
            Err(Stop::Problem(problem)) => bail!("{}", problem.message),
            Err(Stop::Asks(probe)) => {
                let built =
                    quietly(|| Program::build(context, &probe.source(), &source.options()))?;
                answers.learn(probe, &built.kernel_names()?.join(";"));
            }
        }
    }
}

/// The kernel of this name in a rewritten source.
pub fn kernel_in(rewritten: &rewrite::Program, name: &str) -> Result<rewrite::Kernel> {
    let kernel =
        rewritten.kernel(name).context("its source has no kernel of that name that can be read")?;
    kernel.map_err(|problem| anyhow!("{}", problem.message))
}

/// Builds `text`, which is a kernel of `source` behind the definitions of its hooks.
pub fn build_with_hooks(
    context: &Context,
    source: &Source,
    text: &str,
    name: &str,
) -> Result<Kernel> {
    compiling("building the kernel with its hooks");
    let options = rewrite::Source::gather(b"", &source.options, &[], &source.folder).options();
    let built = quietly(|| Program::build(context, text, &options));
    let built = built.map_err(|error| {
        anyhow!("it does not build once it is rewritten: {}", first_error(&error.into()))
    })?;
    kernel(&built, name)
}

/// The line of a compiler's log that says most, without the name of the file.
pub fn first_error(error: &anyhow::Error) -> String {
    let Some(Error::Build { status, logs, .. }) = error.downcast_ref() else {
        return format!("{error:#}");
    };
    let line = logs.iter().flat_map(|it| it.log.lines()).find(|line| line.contains("error"));
    let is_place = |part: &&str| part.contains(['/', '<']) || part.ends_with("error");
    let words = |line: &str| Vec::from_iter(line.split(": ").skip_while(is_place)).join(": ");
    line.map(words).filter(|it| !it.is_empty()).unwrap_or(status.to_string())
}
