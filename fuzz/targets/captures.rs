//! Any text as a capture's manifest, and after a NUL as the PTX of its kernel.

#![no_main]

#[path = "../../clprobe/src"]
mod tool {
    pub mod capture;
    pub mod checks;
    pub mod replay;
    pub mod source_file;
}

use std::path::Path;

use tool::capture::Manifest;
use tool::replay::{Element, Grid, GroupLimits, Module};
use tool::*;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (json, ptx) = text.split_once('\0').unwrap_or((text, ""));
    let Ok(manifest) = Manifest::parse(json) else { return };
    Manifest::parse(&serde_json::to_string(&manifest).unwrap()).unwrap();

    let units = manifest.code.units().iter();
    let code = units.flat_map(|unit| unit.headers.iter().chain(&unit.include).chain(&unit.current_folder).chain([&unit.file]));
    let memory = manifest.memory.iter().flat_map(|it| it.after.iter().chain([&it.before]));
    for name in code.chain(memory.map(|sealed| &sealed.file)) {
        let path = Path::new("/capture").join(name);
        assert!(path.starts_with("/capture") && path.iter().all(|part| part != ".."), "{name}");
    }
    let arguments = Vec::from_iter(manifest.arguments.iter().map(|argument| &argument.given));
    for given in &arguments {
        if let Some(place) = given.place() {
            assert!(place.range().end <= manifest.memory[place.memory].before.bytes);
        }
        if let capture::Given::Image { place, .. } = given {
            assert!(place.bytes.is_multiple_of(Element::of_argument(given, None).unwrap().size));
        }
    }
    let limits = GroupLimits { items: 64, along_axes: vec![64; 3], required: None };
    let Some(local) = manifest.local.clone().or(limits.usual_size_for(&manifest.global)) else { return };
    if let Ok(grid) = Grid::new(&manifest.global, &local, manifest.offset.as_deref()) {
        let module = Module::translate(ptx, &manifest.kernel, &arguments, &grid);
        assert!(module.ok().is_none_or(|module| module.parameters.len() == arguments.len()));
    }
});
