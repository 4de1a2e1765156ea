//! Imports run one way, in the order in which a module declares its parts.

use std::fs;
use std::path::Path;

use cl_property_tests::programs::workspace;

/// The code of a module and of those inside it, without comments.
fn code_of(module: &Path) -> String {
    match fs::read_dir(module) {
        Ok(files) => files
            .map(|file| file.unwrap().path())
            .filter(|path| path.extension().is_none_or(|it| it == "rs"))
            .map(|path| code_of(&path.with_extension("")))
            .collect(),
        Err(_) => {
            let text = fs::read_to_string(module.with_extension("rs")).unwrap();
            text.lines().flat_map(|line| [line.split("//").next().unwrap(), "\n"]).collect()
        }
    }
}

/// The last word of each `mod name;`.
fn parts_of(module: &Path) -> Vec<String> {
    let text = fs::read_to_string(module.join("mod.rs")).unwrap();
    let names = text.lines().filter_map(|line| line.strip_suffix(';')?.split_once("mod "));
    names.map(|(_, name)| name.to_owned()).collect()
}

/// The types that other modules can name.
fn types_in(code: &str) -> impl Iterator<Item = &str> {
    let public = code.lines().filter(|line| line.starts_with("pub"));
    let rest = public.filter_map(|line| {
        ["struct ", "enum ", "trait "].iter().find_map(|word| line.split_once(word))
    });
    rest.filter_map(|(_, rest)| words(rest).next())
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

#[test]
fn each_part_of_object_imports_only_from_those_above_it() {
    let object = workspace().join("cl-runtime/src/object");
    let parts = parts_of(&object);
    let code = Vec::from_iter(parts.iter().map(|part| code_of(&object.join(part))));
    let mut imports = Vec::new();
    for (user, text) in code.iter().enumerate() {
        let own = Vec::from_iter(types_in(text));
        let is_ours =
            |line: &&str| line.contains("use super::") || line.contains("crate::object::");
        let named = Vec::from_iter(text.split(';').filter(is_ours).flat_map(words));
        for (used, other) in code.iter().enumerate().filter(|(used, _)| *used != user) {
            let types = types_in(other).filter(|name| named.contains(name) && !own.contains(name));
            imports.extend(types.map(|name| (user, used, name)));
        }
        assert!(!text.contains("profile::"), "{} imports the profiler", parts[user]);
    }
    assert!(imports.len() > 50, "{imports:?}");
    for (user, used, name) in imports {
        assert!(used < user, "{} imports {name} from {}", parts[user], parts[used]);
    }
}
