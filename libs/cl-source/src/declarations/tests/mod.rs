//! What the preprocessor and the parser make of files, macros and constants.

mod constants;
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

#[test]
fn a_variable_that_outlives_a_launch_is_told_from_constants_and_types() {
    let has_variables = |text: &str| {
        let arena = Arena::default();
        let (mut files, root) =
            (Files::new(&arena, ".".as_ref(), Vec::new()), super::File::new("a.cl", text, &arena));
        parse(&mut files, &Prelude::default(), vec![root.unwrap()]).unwrap().has_global_variables
    };
    for text in [
        "global float total;",
        "int counts[4] = {1, 2};",
        "struct { int a; } state __attribute__((aligned(8)));",
        "const global int* next;",
        "void f() { const int a = 1; static global int calls = 0; }",
    ] {
        assert!(has_variables(text), "{text}");
    }
    let none = "constant float table[] = {1}; global const int n = 2; struct a; enum { B };
        struct c { int d; } __attribute__((packed)); typedef int e; int f(int);
        const sampler_t s = 0; static inline void g() { static const int h = 1; int i = 0; };";
    assert!(!has_variables(none));
}
