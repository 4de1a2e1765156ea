//! The statements that make the kernel's arguments, launch it, and check its results.

use std::fs;

use anyhow::Result;

use super::c_file::{CFile, list, literal};
use crate::capture::{Access, Given, Image, Manifest, Place, Shape};
use crate::isolate::{Judge, Standard, Subject};
use crate::replay::{Limits, Local};

/// Declares `before_N` and `memory_N` for each block.
pub fn make_memory(manifest: &Manifest, standard: &Standard, file: &mut CFile) -> Result<()> {
    for (block, path) in standard.start.iter().enumerate() {
        let bytes = fs::read(path)?;
        let (len, contents) = (bytes.len(), file.data(format!("BEFORE_{block}"), bytes));
        let (flags, before) = (flags_of(block, manifest), format!("before_{block}"));
        file.add(format_args!("unsigned char *{before} = {contents};"));
        let memory = match manifest.image_alone_in(block) {
            Some(image) => {
                format!("new_image({flags}, {}, {before})", description_of(image, "NULL"))
            }
            None => format!("new_buffer({flags}, {len}, {before})"),
        };
        file.add(format_args!("cl_mem memory_{block} = {memory};"));
    }
    Ok(())
}

/// The flag that all the arguments in a block have.
fn flags_of(block: usize, manifest: &Manifest) -> &'static str {
    let each = manifest.arguments.iter().filter_map(|it| match &it.given {
        Given::Buffer { place, access } | Given::Image { place, image: Image { access, .. } } => {
            (place.memory == block).then_some(*access)
        }
        _ => None,
    });
    match each.reduce(|one, next| if one == next { one } else { Access::ReadWrite }) {
        Some(Access::ReadOnly) => "CL_MEM_READ_ONLY",
        Some(Access::WriteOnly) => "CL_MEM_WRITE_ONLY",
        _ => "CL_MEM_READ_WRITE",
    }
}

/// The image's format and its description, as two arguments.
fn description_of(Image { shape, size, order, channel_type, .. }: &Image, buffer: &str) -> String {
    let (kind, sizes): (_, &[_]) = match shape {
        Shape::Image1d => ("1D", &["width"]),
        Shape::Image1dBuffer => ("1D_BUFFER", &["width"]),
        Shape::Image1dArray => ("1D_ARRAY", &["width", "array_size"]),
        Shape::Image2d => ("2D", &["width", "height"]),
        Shape::Image2dArray => ("2D_ARRAY", &["width", "height", "array_size"]),
        Shape::Image3d => ("3D", &["width", "height", "depth"]),
    };
    let sizes = String::from_iter(
        sizes.iter().zip(size).map(|(name, size)| format!(".image_{name} = {size}, ")),
    );
    let format = format!(
        "(cl_image_format){{{:#x} /* {order} */, {:#x} /* {channel_type} */}}",
        order.code(),
        channel_type.code()
    );
    format!(
        "{format}, (cl_image_desc){{.image_type = CL_MEM_OBJECT_IMAGE{kind}, {sizes}.buffer = {buffer}}}"
    )
}

pub fn launch(manifest: &Manifest, local: &Local, file: &mut CFile) {
    // PoCL renames a kernel that has the name of a built-in function.
    let [name, renamed] = ["", "_cl_"].map(|start| literal(format!("{start}{}", manifest.kernel)));
    file.add(format_args!("cl_kernel kernel = clCreateKernel(program, {name}, &status);"));
    file.add(format_args!("if (status == CL_INVALID_KERNEL_NAME) kernel = clCreateKernel(program, {renamed}, &status);"));
    file.add("check(status, \"clCreateKernel\");");
    for (index, argument) in manifest.arguments.iter().enumerate() {
        let value = match &argument.given {
            Given::Value { hex } => {
                let bytes = Vec::from_iter(hex.iter().map(|byte| format!("{byte:#04x}")));
                format!("{}, (unsigned char[]){{{}}}", hex.len(), bytes.join(", "))
            }
            Given::Local { bytes } => {
                format!("{}, NULL", bytes.saturating_mul(manifest.local_growth(local.as_deref())))
            }
            Given::LocalOrNull { .. } | Given::Null => "sizeof(cl_mem), NULL".to_owned(),
            Given::Sampler { normalized, addressing, filter } => {
                let settings = format!(
                    "{}, {:#x}, {:#x}",
                    u8::from(*normalized),
                    addressing.code(),
                    filter.code()
                );
                format!(
                    "sizeof(cl_sampler), (cl_sampler[]){{clCreateSampler(context, {settings}, NULL)}}"
                )
            }
            Given::Buffer { place, .. } => {
                format!("sizeof(cl_mem), (cl_mem[]){{{}}}", view_of(*place, None, manifest))
            }
            Given::Image { place, image } => {
                format!("sizeof(cl_mem), (cl_mem[]){{{}}}", view_of(*place, Some(image), manifest))
            }
        };
        file.add(format_args!(
            "check(clSetKernelArg(kernel, {index}, {value}), \"clSetKernelArg {index}\");"
        ));
    }
    let sizes = [manifest.offset.as_ref(), Some(&manifest.global), local.as_ref()];
    let (sizes, dimensions) =
        (sizes.map(|it| it.map_or("NULL".into(), |it| list(it))).join(", "), manifest.global.len());
    file.add(format_args!("check(clEnqueueNDRangeKernel(queue, kernel, {dimensions}, {sizes}, 0, NULL, NULL), \"clEnqueueNDRangeKernel\");"));
    file.add("check(clFinish(queue), \"clFinish\");");
}

fn view_of(
    Place { memory, offset, bytes }: Place,
    image: Option<&Image>,
    manifest: &Manifest,
) -> String {
    let whole = format!("memory_{memory}");
    // PoCL makes no image of a sub-buffer, and an image may be shorter than its buffer.
    let is_whole =
        bytes == manifest.memory[memory].before.bytes || (image.is_some() && offset == 0);
    let buffer = if is_whole { whole } else { format!("sub_buffer({whole}, {offset}, {bytes})") };
    match image.filter(|_| manifest.image_alone_in(memory).is_none()) {
        Some(image) => format!("new_image(0, {}, NULL)", description_of(image, &buffer)),
        None => buffer,
    }
}

/// Sets `is_wrong` if any argument of the judge's differs.
pub fn check(
    manifest: &Manifest,
    standard: &Standard,
    judge: &Judge,
    file: &mut CFile,
) -> Result<()> {
    for (block, path) in standard.expected.iter().flatten().enumerate() {
        let (start, expected) = (fs::read(&standard.start[block])?, fs::read(path)?);
        let found = match manifest.image_alone_in(block) {
            Some(Image { size, .. }) => {
                let [width, height, depth] = [0, 1, 2].map(|axis| size.get(axis).unwrap_or(&1));
                format!("read_image(memory_{block}, {width}, {height}, {depth}, {})", start.len())
            }
            None => format!("read_buffer(memory_{block}, {})", start.len()),
        };
        let subjects = judge.subjects.iter().filter(|it| it.place.memory == block);
        let checks = Vec::from_iter(subjects.flat_map(|it| checks_of(it, &start, &expected)));
        if !checks.is_empty() {
            let expected = file.data(format!("EXPECTED_{block}"), expected);
            file.add(format_args!(
                "unsigned char *expected_{block} = {expected}, *found_{block} = {found};"
            ));
            checks.into_iter().for_each(|check| file.add(check));
        }
    }
    Ok(())
}

fn checks_of(subject: &Subject, start: &[u8], expected: &[u8]) -> Vec<String> {
    let (Place { memory, offset, bytes }, element) = (subject.place, &subject.parameter.element);
    let name =
        literal(subject.parameter.name.clone().unwrap_or(format!("argument {}", subject.index)));
    let results =
        ["before", "expected", "found"].map(|it| format!("{it}_{memory} + {offset}")).join(", ");
    let fields = element.fields.iter().filter(|it| !it.offsets.is_empty()).map(|field| {
        let Limits { relative, absolute, typical, rounding } = subject.expectation(start, expected).limits(field);
        let kind = match field.scalar {
            it if it.is_float() => "FLOATING",
            it if it.is_signed_integer() => "SIGNED",
            _ => "UNSIGNED",
        };
        let (path, size, offsets) = (literal(&field.path), field.scalar.size(), list(&field.offsets));
        let layout = format!("{kind}, {size}, {}, {offsets}, {}", element.size, field.offsets.len());
        format!("is_wrong |= differs((Field){{{name}, {path}, {layout}, {relative:e}, {absolute:e}, {typical:e}, {rounding:e}}}, (Results){{{results}, {bytes}}});")
    });
    fields.collect()
}
