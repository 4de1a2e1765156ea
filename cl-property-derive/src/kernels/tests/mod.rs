//! What the stages make of a source, without a driver.

mod declarations;

use std::fs;

use proc_macro2::TokenStream;
use quote::quote;

use super::expand;

/// The expansion of the first of these files.
fn expansion(files: &[(&str, &[u8])], more_args: TokenStream) -> String {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let first = files[0].0;
    let tokens = expand(
        quote!(#first, #more_args),
        quote!(
            mod m {}
        ),
        folder.path(),
    );
    tokens.to_string().replace(folder.path().to_str().unwrap(), "")
}

fn expansion_of(source: &str) -> String {
    expansion(&[("a.cl", source.as_bytes())], quote!())
}

#[track_caller]
fn assert_one_error(expansion: &str, message: &str) {
    let errors = Vec::from_iter(expansion.split("compile_error").skip(1));
    assert!(
        errors.len() == 1 && errors[0].contains(message),
        "{message:?} is not all of {errors:?}"
    );
}

#[test]
fn cargo_is_told_of_each_file_that_was_read() {
    let files: [(_, &[u8]); 3] = [
        ("a.cl", b"#include <t.h>\nkernel void k(t a) {}"),
        ("lib/t.h", b"typedef int t;"),
        ("lib/unused.h", b""),
    ];
    let module = expansion(&files, quote!(include("lib")));
    assert!(!module.contains("compile_error"), "{module}");
    let is_tracked = |name: &str| module.contains(&format!("include_bytes ! (\"/{name}\")"));
    assert_eq!(files.map(|(name, _)| is_tracked(name)), [true, true, false]);
    assert_one_error(&expansion(&files, quote!()), "a.cl:1: cannot find <t.h>");
}
