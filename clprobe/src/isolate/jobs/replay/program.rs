//! Building the code, and asking its compiler what the kernel's pointers point to.

use std::{env, fs};

use anyhow::{Context as _, Result};
use cl_runtime::{Buffer, Context, Kernel, Program, Queue};

use crate::capture::Argument;
use crate::isolate::worker::quietly;
use crate::output;
use crate::replay::{Element, Parameter, Recipe, Source};

const PROBE: &str = "clprobe_element_types";

/// Each with the extension that it needs.
const SCALARS: [(&str, &str); 11] = [
    ("char", ""),
    ("uchar", ""),
    ("short", ""),
    ("ushort", ""),
    ("int", ""),
    ("uint", ""),
    ("long", ""),
    ("ulong", ""),
    ("float", ""),
    ("double", "cl_khr_fp64"),
    ("half", "cl_khr_fp16"),
];
const LANES: [&str; 6] = ["", "2", "3", "4", "8", "16"];

/// `addition` follows the source that has the kernel. A failure has the log, so prints are not shown.
pub fn build(context: &Context, recipe: &Recipe, addition: &str) -> Result<Program> {
    // SAFETY: the capture's hash shows that these are the bytes that a driver took before. One that
    // crashes on them all the same ends only this worker.
    quietly(|| unsafe {
        match recipe {
            Recipe::Source { sources, link_options } => {
                from_source(context, sources, link_options.as_deref(), addition)
            }
            Recipe::Il { file, options } => {
                Ok(Program::from_spirv(context, &fs::read(file)?, options)?)
            }
            Recipe::Binary { file, options } => {
                Ok(Program::from_binaries(context, &[fs::read(file)?], options)?)
            }
        }
    })
}

/// NVIDIA's compiler fails on some sources, such as CLBlast's, if it is to keep their lines.
pub fn build_for_tools(context: &Context, recipe: &Recipe) -> Result<Program> {
    if let Some(Ok(program)) = recipe.with_line_info().map(|recipe| build(context, &recipe, "")) {
        return Ok(program);
    }
    let program = build(context, recipe, "")?;
    output::note("the compiler cannot keep this code's lines, so NVIDIA's tools will show none");
    Ok(program)
}

fn from_source(
    context: &Context,
    sources: &[Source],
    link_options: Option<&str>,
    mut addition: &str,
) -> Result<Program> {
    let mut parts = Vec::new();
    for Source { text, options, folder } in sources {
        env::set_current_dir(folder)
            .with_context(|| format!("cannot enter {}", folder.display()))?;
        let text = format!("{text}\n{}", std::mem::take(&mut addition));
        if link_options.is_none() {
            return Ok(Program::build(context, &text, options)?);
        }
        parts.push(Program::compile(context, &text, &[], options)?);
    }
    Ok(Program::link(context, &Vec::from_iter(&parts), link_options.unwrap_or_default())?)
}

/// PoCL renames one that has the name of a built-in function.
pub fn kernel(program: &Program, name: &str) -> Result<Kernel> {
    Ok(program
        .kernel(name)
        .or_else(|error| program.kernel(&format!("_cl_{name}")).or(Err(error)))?)
}

/// By what the driver tells now, or else by what it told the captured program.
pub fn parameters(kernel: &Kernel, captured: &[Argument]) -> Vec<Parameter> {
    let parameter = |(told, captured): (cl_runtime::KernelArgInfo<'_>, &Argument)| {
        let known = |told: cl_runtime::Result<String>, captured: &Option<String>| {
            told.ok().filter(|text| !text.is_empty()).or_else(|| captured.clone())
        };
        let type_name = known(told.arg_type_name(), &captured.type_name);
        let element = type_name.and_then(|name| Some(name.strip_suffix('*')?.trim().to_owned()));
        Parameter { name: known(told.arg_name(), &captured.name), element }
    };
    kernel.args().zip(captured).map(parameter).collect()
}

/// Drivers tell a typedef's own name, such as `real`. This builds the source once more, with a kernel
/// that tells which type each name stands for. Names that it cannot resolve stay.
pub fn resolve_typedefs(queue: &Queue, recipe: &Recipe, parameters: &mut [Parameter]) {
    let is_typedef = |name: &&mut String| {
        let is_word = name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        is_word && !name.is_empty() && Element::named(name).is_none()
    };
    let names = parameters.iter_mut().filter_map(|it| it.element.as_mut()).filter(is_typedef);
    let names = Vec::from_iter(names);
    if names.is_empty() || !matches!(recipe, Recipe::Source { .. }) {
        return;
    }
    let types = Vec::from_iter(
        SCALARS.iter().flat_map(|it| LANES.map(|lanes| (format!("{}{lanes}", it.0), it.1))),
    );
    let mut probe = format!("__kernel void {PROBE}(__global uchar* clprobe_found) {{\n");
    for (number, (builtin, extension)) in (1..).zip(&types) {
        let guard =
            if extension.is_empty() { "#if 1".to_owned() } else { format!("#ifdef {extension}") };
        probe += &format!("{guard}\n");
        for (index, name) in names.iter().enumerate() {
            probe += &format!(
                "if (__builtin_types_compatible_p({name}, {builtin})) clprobe_found[{index}] = {number};\n"
            );
        }
        probe += "#endif\n";
    }
    let pragmas = SCALARS.iter().filter(|it| !it.1.is_empty());
    let pragmas = pragmas
        .map(|(_, it)| format!("#ifdef {it}\n#pragma OPENCL EXTENSION {it} : enable\n#endif\n"));
    let found =
        run_probe(queue, recipe, &format!("{}{probe}}}", String::from_iter(pragmas)), names.len());
    for (name, number) in names.into_iter().zip(found.unwrap_or_default()) {
        if let Some((builtin, _)) =
            usize::from(number).checked_sub(1).and_then(|index| types.get(index))
        {
            name.clone_from(builtin);
        }
    }
}

fn run_probe(queue: &Queue, recipe: &Recipe, probe: &str, count: usize) -> Result<Vec<u8>> {
    let kernel = build(queue.context(), recipe, probe)?.kernel(PROBE)?;
    let found = Buffer::<u8>::zeroed(queue.context(), count)?;
    // SAFETY: one work-item writes at most a byte for each name.
    unsafe { queue.launch(&kernel, 1, (&found,)) }.wait()?;
    Ok(queue.read_to_vec(&found)?)
}
