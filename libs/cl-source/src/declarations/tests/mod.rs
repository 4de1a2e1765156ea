//! What the preprocessor makes of files and macros.

mod files;
mod macros;

use std::fs;

use super::text::Result;
use super::{Arena, Files, Prelude, parse};

/// The bundle of the first of these files, followed by a line for each of its kernels.
fn outline(files: &[(&str, &[u8])], include_folders: &[&str]) -> Result<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let arena = Arena::default();
    let mut all =
        Files::new(&arena, folder.path(), include_folders.iter().map(|&it| it.into()).collect());
    let first = all.open(files[0].0).unwrap()?;
    let unit = parse(&mut all, &Prelude::default(), vec![first])?;
    let mut text = unit.source.bundle;
    for found in unit.kernels {
        let kernel = found.kernel?;
        let types = kernel.parameters.iter().map(|it| unit.types.spell(unit.types.resolve(&it.ty)));
        let (types, doc) = (Vec::from_iter(types).join(", "), kernel.doc.unwrap_or_default());
        text += &format!("{}({types}){doc}\n", kernel.name);
    }
    Ok(text)
}

#[track_caller]
fn assert_refused(files: &[(&str, &[u8])], message: &str) {
    let problem = outline(files, &[]).unwrap_err();
    assert!(problem.message.contains(message), "{message:?} is not in {problem:?}");
}
