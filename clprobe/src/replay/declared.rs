//! What a source tells that a driver does not: its parameters, the fields of its structs, and its global variables.

use std::path::Path;

use anyhow::{Result, ensure};
use cl_source::built_in::{Numeric, Scalar};
use cl_source::declarations::{
    Arena, Body, File, Files, Kernel, Passed, Prelude, Type, Types, Unit, checks, parse,
};
use cl_source::options::BuildOptions;

use super::element::{Element, Field, Meaning};
use super::recipe::{Recipe, Source};
use crate::capture::{Capture, Given};

/// A larger struct is compared as bytes, since each of its numbers would need an offset.
const MAX_STRUCT_BYTES: u64 = 1 << 20;

const LOCAL_MEMORY: &str = "local memory";

/// The structs that a kernel's pointers point to, as our own parser lays them out.
pub struct Structs {
    /// An entry for each of the kernel's parameters.
    pub elements: Vec<Option<Element>>,
    /// The kernel's code with assertions of the structs' layouts, which builds only if the device agrees.
    pub confirming: Recipe,
}

/// What our parser finds in a source and its headers.
pub struct Declared {
    pub has_kernel: bool,
    /// Whether the source has variables that outlive a launch.
    pub has_global_variables: bool,
    /// `None` if the kernel is missing, or its parameters cannot be read.
    parameters: Option<Vec<DeclaredParameter>>,
}

pub struct DeclaredParameter {
    pub name: String,
    /// What the host passes, in words.
    pub kind: String,
    /// The size and the numbers of a parameter that is passed by value.
    layout: Option<(u64, Vec<Field>)>,
}

/// Opens a capture for a replay. Eight bytes without a value become local memory if the source declares that,
/// so that they grow with the work-group.
pub fn open_capture(folder: &Path) -> Result<Capture> {
    let mut capture = Capture::open(folder)?;
    let is_in_doubt =
        capture.manifest.arguments.iter().any(|it| matches!(it.given, Given::LocalOrNull { .. }));
    let recipe = is_in_doubt.then(|| Recipe::as_captured(&capture).ok()).flatten();
    let declared = recipe.map(|it| it.parameters_of(&capture.manifest.kernel)).unwrap_or_default();
    for (argument, parameter) in capture.manifest.arguments.iter_mut().zip(declared) {
        if let (Given::LocalOrNull { bytes }, LOCAL_MEMORY) = (&argument.given, &*parameter.kind) {
            argument.given = Given::Local { bytes: *bytes };
        }
    }
    Ok(capture)
}

impl Recipe {
    /// `None` if there is no source, if it cannot be read, or if the kernel points to no struct.
    pub fn structs_of(&self, kernel: &str) -> Option<Structs> {
        let Self::Source { mut sources, link_options } = self.clone() else { return None };
        let arena = Arena::default();
        let (kernel, types) = read_kernel(sources.first()?, kernel, &arena)?;
        let elements = Vec::from_iter(kernel.parameters.iter().map(|parameter| {
            let Passed::Pointer { element: Some(ty), .. } = &parameter.passed else { return None };
            let size = types.layout(ty, kernel.place).ok()?.size;
            let is_plain =
                matches!(types.resolve(ty), Type::Number(it) if Numeric::named(it.name).is_some());
            (!is_plain && (1..=MAX_STRUCT_BYTES).contains(&size)).then(|| Element {
                name: types.spell(ty),
                size: size as usize,
                fields: fields_of(ty, size as usize, &types),
            })
        }));
        elements.iter().flatten().next()?;
        sources[0].text.push('\n');
        sources[0].text.extend(checks(&[kernel], &types).iter().map(|it| format!("\n{}", it.code)));
        Some(Structs { elements, confirming: Self::Source { sources, link_options } })
    }

    /// What the first source declares about a kernel. `None` if there is no source, or it cannot be read.
    pub fn declared(&self, kernel: &str) -> Option<Declared> {
        let Self::Source { sources, .. } = self else { return None };
        let arena = Arena::default();
        let Unit { kernels, types, has_global_variables, .. } = read(sources.first()?, &arena)?;
        let found = kernels.into_iter().find(|found| found.name == kernel);
        Some(Declared {
            has_kernel: found.is_some(),
            has_global_variables,
            parameters: found.and_then(|it| Some(parameters_of(&it.kernel.ok()?, &types))),
        })
    }

    /// Empty if the source does not tell.
    pub fn parameters_of(&self, kernel: &str) -> Vec<DeclaredParameter> {
        self.declared(kernel).and_then(|it| it.parameters).unwrap_or_default()
    }

    /// Whether the code has variables that outlive a launch. `None` if its source does not tell.
    pub fn has_global_variables(&self) -> Option<bool> {
        let Self::Source { sources, .. } = self else { return None };
        sources.iter().try_fold(false, |has_any, source| {
            Some(has_any || read(source, &Arena::default())?.has_global_variables)
        })
    }
}

impl Declared {
    /// Fails if the kernel would take the arguments of the `original` one in another sense. A pointer may
    /// change its qualifiers and its elements. Parameters that cannot be read pass.
    pub fn check_parameters(&self, original: &Self) -> Result<()> {
        let (Some(own), Some(original)) = (&self.parameters, &original.parameters) else {
            return Ok(());
        };
        ensure!(
            own.len() == original.len(),
            "its number of parameters is {}, not {}",
            own.len(),
            original.len()
        );
        for (DeclaredParameter { name, kind, layout }, old) in own.iter().zip(original) {
            ensure!(*kind == old.kind, "its parameter {name} is {kind}, not {}", old.kind);
            let has_moved = *name != old.name && original.iter().any(|it| it.name == *name);
            ensure!(!has_moved, "its parameter {name} is in the place of {}", old.name);
            ensure!(*layout == old.layout, "the fields of its parameter {name} have changed");
        }
        Ok(())
    }
}

fn parameters_of(kernel: &Kernel<'_>, types: &Types<'_>) -> Vec<DeclaredParameter> {
    let kind_of = |passed: &Passed<'_>| match passed {
        Passed::Value(ty) => types.spell(types.resolve(ty)),
        Passed::Pointer { space: "local", .. } => LOCAL_MEMORY.into(),
        Passed::Pointer { .. } => "a buffer".into(),
        Passed::Image => "an image".into(),
        Passed::Sampler => "a sampler".into(),
        Passed::Pipe(_) => "a pipe".into(),
    };
    let layout_of = |passed: &Passed<'_>| {
        let Passed::Value(ty) = passed else { return None };
        let size = types.layout(ty, kernel.place).ok()?.size;
        (size <= MAX_STRUCT_BYTES).then(|| (size, fields_of(ty, size as usize, types)))
    };
    Vec::from_iter(kernel.parameters.iter().map(|it| DeclaredParameter {
        name: it.name.into(),
        kind: kind_of(&it.passed),
        layout: layout_of(&it.passed),
    }))
}

fn read<'a>(source: &Source, arena: &'a Arena) -> Option<Unit<'a>> {
    let options = BuildOptions::parse(&source.options).ok()?;
    let folders = options.include_folders().map(Into::into).collect();
    let root = File::new("source.cl", &source.text, arena).ok()?;
    parse(&mut Files::new(arena, &source.folder, folders), &Prelude::of(&options), vec![root]).ok()
}

fn read_kernel<'a>(
    source: &Source,
    name: &str,
    arena: &'a Arena,
) -> Option<(Kernel<'a>, Types<'a>)> {
    let Unit { kernels, types, .. } = read(source, arena)?;
    Some((kernels.into_iter().find(|found| found.name == name)?.kernel.ok()?, types))
}

/// The numbers in a value of `size` bytes.
fn fields_of(ty: &Type<'_>, size: usize, types: &Types<'_>) -> Vec<Field> {
    match types.resolve(ty) {
        Type::Number(number) => Element::vector("", number.numeric, Meaning::Number).fields,
        Type::Array(_, 0) => Vec::new(),
        Type::Array(item, length) => {
            let step = size / *length as usize;
            let repeated = |field: Field| {
                let of_item = |start: usize| field.offsets.iter().map(move |offset| start + offset);
                let offsets = (0..size).step_by(step.max(1)).flat_map(of_item).collect();
                Field { path: format!("[]{}", field.path), offsets, ..field }
            };
            fields_of(item, step, types).into_iter().map(repeated).collect()
        }
        Type::Defined(id) if types[*id].keyword == "struct" => {
            let Body::Record(record) = &types[*id].body else { return Vec::new() };
            let mut all = Vec::new();
            for member in &record.fields {
                let name = member.name.map_or(String::new(), |name| format!(".{name}"));
                for mut field in fields_of(&member.ty, member.size as usize, types) {
                    field.path.insert_str(0, &name);
                    field.offsets.iter_mut().for_each(|offset| *offset += member.offset as usize);
                    all.push(field);
                }
            }
            all
        }
        // Nothing tells which member of a union is in use, and an enum is no quantity.
        _ => {
            let (path, offsets) = (String::new(), (0..size).collect());
            vec![Field { path, scalar: Scalar::Uchar, meaning: Meaning::Bits, offsets }]
        }
    }
}
