//! Random types have the same layout for `#[cl_kernels]` as for the device.

use std::path::Path;

use cl_property_tests::random_types;
use cl_runtime::Program;
use cl_source::declarations::{
    Arena, Body, File, Files, Place, Prelude, Type, Types, checks, parse,
};

use crate::rig::*;

const RECORDS: usize = 25;

/// `LAYOUT_SEEDS` asks for more programs than the usual 8.
#[test]
fn random_structs_are_laid_out_as_on_the_device() {
    let seeds = std::env::var("LAYOUT_SEEDS").map_or(8, |seeds| seeds.parse().unwrap());
    on_each_device(|rig| {
        if rig.underaligns_wide_vectors() {
            return;
        }
        let extensions = rig.device.extensions().unwrap();
        let optional = [("cl_khr_fp64", "double"), ("cl_khr_fp16", "half")].into_iter();
        let (extensions, scalars): (Vec<_>, Vec<_>) =
            optional.filter(|(name, _)| extensions.iter().any(|it| it == name)).unzip();
        let pragmas =
            extensions.iter().map(|name| format!("#pragma OPENCL EXTENSION {name} : enable\n"));
        let pragmas = String::from_iter(pragmas);
        let figures: usize = (0..seeds)
            .map(|seed| {
                compare(rig, &(pragmas.clone() + &random_types::source(seed, RECORDS, &scalars)))
            })
            .sum();
        println!("{figures} sizes, alignments and offsets are equal");
        assert!(figures > seeds as usize * RECORDS * 3);
    });
}

/// Has a kernel measure each record, and returns how many figures it compared.
fn compare(rig: &Rig, source: &str) -> usize {
    let arena = Arena::default();
    let file = File::new("random.cl", source, &arena).unwrap();
    let mut files = Files::new(&arena, Path::new(""), Vec::new());
    let mut unit = parse(&mut files, &Prelude::default(), vec![file]).unwrap();
    let take = unit.kernels.remove(0).kernel.unwrap();

    let mut ours = Vec::new();
    for (index, parameter) in take.parameters.iter().enumerate() {
        let ty = parameter.passed.data().unwrap();
        let layout = unit.types.layout(ty, take.place).unwrap();
        ours.push((format!("sizeof(r{index})"), layout.size));
        ours.push((format!("__alignof__(r{index})"), layout.align));
        for (path, offset) in offsets(&unit.types, ty) {
            let address = format!("(global char*)&(*(global r{index}*)out){path}");
            ours.push((format!("{address} - (global char*)out"), offset));
        }
    }
    let stores = ours.iter().enumerate().map(|(index, (it, _))| format!("out[{index}] = {it};\n"));
    let measure =
        format!("kernel void measure(global uint* out) {{\n{}}}\n", String::from_iter(stores));
    let kernel = rig.kernel(&format!("{source}{measure}"), "measure");
    let out = rig.buffer(&vec![0u32; ours.len()]);
    unsafe { rig.queue.launch(&kernel, 1, (&out,)) }.wait().unwrap();
    for ((figure, ours), theirs) in ours.iter().zip(rig.contents(&out)) {
        assert_eq!(*ours, u64::from(theirs), "{figure} in\n{source}");
    }

    let checks = checks(&[take], &unit.types).into_iter().map(|check| check.code + "\n");
    Program::build(&rig.context, &(unit.source.bundle + &String::from_iter(checks)), "").unwrap();
    ours.len()
}

/// Each field's path and offset, down through nested records and each array's last item.
fn offsets<'a>(types: &Types<'a>, ty: &Type<'a>) -> Vec<(String, u64)> {
    let below = |step: String, start: u64, ty| {
        let inner = offsets(types, ty).into_iter();
        let own = (!step.is_empty()).then(|| (step.clone(), start));
        Vec::from_iter(
            own.into_iter().chain(inner.map(|(path, at)| (step.clone() + &path, start + at))),
        )
    };
    match types.resolve(ty) {
        Type::Array(item, length) => {
            let size = types.layout(item, Place { file: "", line: 0 }).unwrap().size;
            below(format!("[{}]", length - 1), (length - 1) * size, item)
        }
        Type::Defined(id) => match &types[*id].body {
            Body::Record(record) => Vec::from_iter(record.fields.iter().flat_map(|field| {
                below(
                    field.name.map(|name| format!(".{name}")).unwrap_or_default(),
                    field.offset,
                    &field.ty,
                )
            })),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}
