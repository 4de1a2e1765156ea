//! Checks that the variants differ only in types, so that one generic module can stand for them all.

use cl_source::declarations::{Body, Kernel, Passed};
use syn::{Error, Result};

use super::catalogue::Catalogue;
use crate::kernels::args::KernelsArgs;
use crate::kernels::variants::Variant;

pub fn require_one_shape(
    args: &KernelsArgs,
    variants: &[Variant<'_>],
    catalogues: &[Catalogue<'_, '_>],
) -> Result<()> {
    let Some(generic) = args.generics.first() else { return Ok(()) };
    let label = |variant: &Variant<'_>| variant.defines[args.prelude.defines.len()..].join(", ");
    let first = outline(&variants[0], &catalogues[0]);
    for (variant, catalogue) in variants.iter().zip(catalogues).skip(1) {
        let other = outline(variant, catalogue);
        let mut places = 0..first.len().max(other.len());
        if let Some(index) = places.find(|index| first.get(*index) != other.get(*index)) {
            let [ours, theirs] = [&first, &other]
                .map(|all| all.get(index).map_or("nothing".to_owned(), |it| format!("`{it}`")));
            let message = format!(
                "with `{}` the source has {ours}, where with `{}` it has {theirs}\n\
                 only types may depend on `generic`: make the two alike, or give each a module with `define`",
                label(&variants[0]),
                label(variant)
            );
            return Err(Error::new(generic.name.span(), message));
        }
    }
    Ok(())
}

/// Each kernel and each type, without what may differ.
fn outline(variant: &Variant<'_>, catalogue: &Catalogue<'_, '_>) -> Vec<String> {
    let types = (0..catalogue.entries.len()).map(|index| type_outline(catalogue, index));
    variant.kernels.iter().map(kernel_outline).chain(types).collect()
}

fn kernel_outline(kernel: &Kernel<'_>) -> String {
    let parameters = kernel.parameters.iter().map(|it| match &it.passed {
        Passed::Value(_) => it.name.to_owned(),
        Passed::Pointer { space, element: None } => format!("{space} void* {}", it.name),
        Passed::Pointer { space, .. } => format!("{space} *{}", it.name),
        Passed::Image => format!("image {}", it.name),
        Passed::Sampler => format!("sampler_t {}", it.name),
        Passed::Pipe(_) => format!("pipe {}", it.name),
    });
    format!("kernel {}({})", kernel.name, Vec::from_iter(parameters).join(", "))
}

fn type_outline(catalogue: &Catalogue<'_, '_>, index: usize) -> String {
    let (definition, c_names) = (catalogue.definition(index), &catalogue.entries[index].c_names);
    let name =
        if c_names.is_empty() { catalogue.ident(index).to_string() } else { c_names.join(" ") };
    let head = format!("{} {name}", definition.keyword);
    match &definition.body {
        Body::Record(record) => {
            let fields = record.fields.iter().map(|it| it.name.unwrap_or("anonymous"));
            format!("{head} {{ {} }}", Vec::from_iter(fields).join(", "))
        }
        Body::Enum(it) => {
            let each = catalogue
                .enumerators(index)
                .into_iter()
                .map(|it| format!("{} = {}", it.name, it.value));
            format!("{head}: {} {{ {} }}", it.integer.name(), Vec::from_iter(each).join(", "))
        }
        _ => head,
    }
}
