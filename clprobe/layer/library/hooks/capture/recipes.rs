//! Which sources each binary was built from. The answers are files, so that every process of the run
//! can read what another has noted.

use std::fs;
use std::path::PathBuf;

use clprobe_layer::protocol::Function;
use clprobe_layer::protocol::capture::RECIPES_FOLDER;

use crate::binaries::{BinaryId, Recipe};
use crate::driver::Handle;
use crate::objects::objects;
use crate::{folder, system};

/// How the program's code for this device was built, if that was from source alone.
pub fn recipe_of(program: Handle, device: Handle) -> Option<Recipe> {
    let objects = objects();
    if let Some(loaded) = objects.binaries.get(&program) {
        return loaded.recipe_for(device).cloned();
    }
    let origin = objects.inventory.programs.get(&program)?;
    let build = origin.build_for(device).filter(|build| !build.units.is_empty())?;
    let is_linked = origin.made_by == Function::clLinkProgram;
    Some(Recipe { units: build.units.clone(), options: build.options.clone(), is_linked })
}

/// Notes that the driver has given `binary` as the program's code for this device.
pub fn note_binary(program: Handle, device: Handle, binary: BinaryId) {
    let Some(Recipe { units, options, is_linked }) = recipe_of(program, device) else { return };
    let units = String::from_iter(units.iter().map(|id| format!(" {id}")));
    let text = [format!("{is_linked}{units}\n").as_bytes(), &options].concat();
    // Several processes may note the same binary at once, and a reader must never see a part.
    let unfinished = path_of(system::unique_id());
    let _ = system::uncancelled(|| {
        system::write_file(&unfinished, &text)
            .and_then(|()| fs::rename(unfinished, path_of(binary)))
    });
}

/// The recipe that a process of this run has noted for exactly these bytes.
pub fn noted_recipe(binary: BinaryId) -> Option<Recipe> {
    let text = system::uncancelled(|| fs::read(path_of(binary))).ok()?;
    let mut lines = text.splitn(2, |byte| *byte == b'\n');
    let mut words = str::from_utf8(lines.next()?).ok()?.split(' ');
    Some(Recipe {
        is_linked: words.next()?.parse().ok()?,
        units: words.map(|id| id.parse().ok()).collect::<Option<_>>()?,
        options: lines.next()?.to_vec(),
    })
}

fn path_of(name: impl ToString) -> PathBuf {
    folder::path(RECIPES_FOLDER).join(name.to_string())
}
