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

/// Opens a capture for a replay. Eight bytes without a value become local memory if the source declares that,
/// so that they grow with the work-group.
pub fn open_capture(folder: &Path) -> Result<Capture> {
    let mut capture = Capture::open(folder)?;
    let is_in_doubt =
        capture.manifest.arguments.iter().any(|it| matches!(it.given, Given::LocalOrNull { .. }));
    let declared = || Recipe::as_captured(&capture).ok()?.parameters_of(&capture.manifest.kernel);
    let declared = is_in_doubt.then(declared).flatten().unwrap_or_default();
    for (argument, (_, kind)) in capture.manifest.arguments.iter_mut().zip(declared) {
        if let (Given::LocalOrNull { bytes }, LOCAL_MEMORY) = (&argument.given, &*kind) {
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

    /// Fails if the kernel would take the arguments of the `original` one in another sense. A pointer may
    /// change its qualifiers and its elements. A source that cannot be read passes.
    pub fn check_parameters(&self, original: &Self, kernel: &str) -> Result<()> {
        let original_layouts = original.layouts_of(kernel);
        let Some((own, original)) = self.parameters_of(kernel).zip(original.parameters_of(kernel))
        else {
            return Ok(());
        };
        ensure!(
            own.len() == original.len(),
            "its number of parameters is {}, not {}",
            own.len(),
            original.len()
        );
        for ((name, kind), (old_name, old_kind)) in own.iter().zip(&original) {
            ensure!(kind == old_kind, "its parameter {name} is {kind}, not {old_kind}");
            let has_moved = name != old_name && original.iter().any(|(it, _)| it == name);
            ensure!(!has_moved, "its parameter {name} is in the place of {old_name}");
        }
        let layouts = self.layouts_of(kernel).into_iter().zip(original_layouts);
        for ((name, _), (layout, old_layout)) in own.iter().zip(layouts) {
            ensure!(layout == old_layout, "the fields of its parameter {name} have changed");
        }
        Ok(())
    }

    /// The size and the numbers of each parameter that is passed by value.
    fn layouts_of(&self, kernel: &str) -> Vec<Option<(u64, Vec<Field>)>> {
        let (Self::Source { sources, .. }, arena) = (self, Arena::default()) else {
            return Vec::new();
        };
        let read = sources.first().and_then(|source| read_kernel(source, kernel, &arena));
        let Some((kernel, types)) = read else { return Vec::new() };
        let layout_of = |passed: &Passed<'_>| {
            let Passed::Value(ty) = passed else { return None };
            let size = types.layout(ty, kernel.place).ok()?.size;
            (size <= MAX_STRUCT_BYTES).then(|| (size, fields_of(ty, size as usize, &types)))
        };
        kernel.parameters.iter().map(|it| layout_of(&it.passed)).collect()
    }

    /// Each parameter's name, and what the host passes for it.
    pub fn parameters_of(&self, kernel: &str) -> Option<Vec<(String, String)>> {
        let Self::Source { sources, .. } = self else { return None };
        let arena = Arena::default();
        let (kernel, types) = read_kernel(sources.first()?, kernel, &arena)?;
        let kind = |passed: &Passed<'_>| match passed {
            Passed::Value(ty) => types.spell(types.resolve(ty)),
            Passed::Pointer { space: "local", .. } => LOCAL_MEMORY.into(),
            Passed::Pointer { .. } => "a buffer".into(),
            Passed::Image => "an image".into(),
            Passed::Sampler => "a sampler".into(),
            Passed::Pipe(_) => "a pipe".into(),
        };
        Some(kernel.parameters.iter().map(|it| (it.name.into(), kind(&it.passed))).collect())
    }

    /// Whether our parser finds a kernel of this name, in the source or its headers.
    pub fn defines_kernel(&self, kernel: &str) -> bool {
        let Self::Source { sources, .. } = self else { return false };
        let has_it = |unit: Unit<'_>| unit.kernels.iter().any(|found| found.name == kernel);
        sources.iter().any(|source| read(source, &Arena::default()).is_some_and(has_it))
    }

    /// Whether the code has variables that outlive a launch. `None` if its source does not tell.
    pub fn has_global_variables(&self) -> Option<bool> {
        let Self::Source { sources, .. } = self else { return None };
        sources.iter().try_fold(false, |has_any, source| {
            Some(has_any || read(source, &Arena::default())?.has_global_variables)
        })
    }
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
