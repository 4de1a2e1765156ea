//! Nothing may leave the listings in `api/`. `UPDATE_API=1` adds what is new to them.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use cl_property_tests::programs::{clprobe, stdout_of, workspace};
use public_api::PublicItem;
use serde_json::Value;

#[track_caller]
fn check(listing: &str, present: BTreeSet<String>) {
    let path = workspace().join("api").join(listing);
    let promised: BTreeSet<_> =
        fs::read_to_string(&path).unwrap().lines().map(String::from).collect();
    let gone: Vec<_> = promised.difference(&present).collect();
    assert!(gone.is_empty(), "a release has these, so they must stay: {gone:#?}");
    if std::env::var_os("UPDATE_API").is_some() {
        return fs::write(path, String::from_iter(present.iter().flat_map(|line| [line, "\n"])))
            .unwrap();
    }
    let new: Vec<_> = present.difference(&promised).collect();
    assert!(new.is_empty(), "to promise these for good, run again with UPDATE_API=1: {new:#?}");
}

#[test]
fn the_library_keeps_every_public_item() {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("api");
    let mut rustdoc = Command::new(env!("CARGO"));
    rustdoc.args(["rustdoc", "--locked", "--package=cl-runtime", "--all-features", "--target-dir"]);
    rustdoc.arg(&target).args(["--", "-Zunstable-options", "--output-format=json"]);
    stdout_of(rustdoc.env("RUSTC_BOOTSTRAP", "1").current_dir(workspace()));
    let api = public_api::Builder::from_rustdoc_json(target.join("doc/cl_runtime.json"));
    let api = api.omit_blanket_impls(true).build().unwrap();

    // A trait's own listing has its methods, and one macro gives all markers the same impls.
    let is_trait_impl = |item: &&PublicItem| {
        let line = item.to_string();
        line.starts_with("impl") && line.contains(" for ")
    };
    let trait_impls: HashSet<_> = api.items().filter(is_trait_impl).map(PublicItem::id).collect();
    let modules =
        api.items().filter_map(|item| Some(item.to_string().strip_prefix("pub mod ")?.into()));
    let modules: HashSet<String> = modules.collect();
    let lines = api.items().filter_map(|item| {
        let line = as_a_user_writes(item, &modules);
        let is_implied = match item.parent_id().is_some_and(|parent| trait_impls.contains(&parent))
        {
            true => !line.starts_with("pub type") || line.contains("::Value = <"),
            false if line.starts_with("impl") => {
                let is_repeated =
                    line.contains(" for info::CL_") && !line.ends_with("CL_DEVICE_NAME");
                is_repeated
                    || !line.contains(" for ")
                    || NOT_PROMISED.iter().any(|it| line.contains(it))
            }
            false => false,
        };
        (!is_implied).then_some(line)
    });
    check("cl-runtime.txt", lines.collect());
}

/// Stands for a type or a trait that no user can name.
const PRIVATE: &str = "(private)";

/// The compiler's own traits, and impls that only this workspace can use.
const NOT_PROMISED: [&str; 5] = ["Freeze", "Unpin", "UnwindSafe", "StructuralPartialEq", PRIVATE];

/// Without the modules in which items are defined, so that files can move, here and in other crates.
fn as_a_user_writes(item: &PublicItem, public_modules: &HashSet<String>) -> String {
    let written = |path: &str| {
        let is_in_module = |segment: &&str| !segment.starts_with(char::is_uppercase);
        let segments: Vec<_> = path.split("::").collect();
        let (module, rest) =
            segments.split_at(segments.iter().copied().take_while(is_in_module).count());
        match module {
            ["core" | "alloc" | "std", ..] => segments[segments.len() - 1].to_owned(),
            ["cl_runtime", ..]
                if rest.is_empty() || public_modules.contains(&module.join("::")) =>
            {
                path.trim_start_matches("cl_runtime::").to_owned()
            }
            ["cl_runtime", ..] => PRIVATE.to_owned(),
            ["serde_core", ..] => format!("serde::{}", rest.join("::")),
            ["ocl_core", ..] => format!("ocl::{}", rest.join("::")),
            [root @ ("bytemuck" | "ocl"), ..] | [root @ "bitflags", "traits"] => {
                format!("{root}::{}", rest.join("::"))
            }
            _ => path.to_owned(),
        }
    };
    let is_end = |letter: char| !letter.is_alphanumeric() && !"_:".contains(letter);
    let word_written = |word: &str| {
        let path = word.trim_end_matches(is_end);
        written(path) + &word[path.len()..]
    };
    let line: String = item.to_string().split_inclusive(is_end).map(word_written).collect();
    // Nor can a user tell private fields of a tuple from named ones.
    let are_private = |fields: &str| fields.chars().all(|letter| "_, )".contains(letter));
    match line.rsplit_once('(') {
        Some((head, fields)) if head.starts_with("pub struct") && are_private(fields) => {
            head.into()
        }
        _ => line,
    }
}

#[test]
fn the_tool_keeps_every_command_and_flag() {
    let help_of = |command: &[&str]| stdout_of(clprobe(command).arg("-h"));
    let help = help_of(&[]);
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands =
        listed.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let mut lines = BTreeSet::new();
    for command in commands.map(|name| vec![name]).chain([vec![]]) {
        let (help, name) = (help_of(&command), [&["clprobe"], &command[..]].concat().join(" "));
        let options = help.lines().map(str::trim).filter(|line| line.starts_with(['-', '<', '[']));
        let forms = options.flat_map(|line| line.split("  ").next().unwrap().split(", "));
        lines.extend(forms.map(|form| format!("{name} {form}")));
    }
    check("clprobe.txt", lines);
}

/// A map's keys are queries, which the library's listing has.
fn add_fields(path: &str, value: &Value, fields: &mut BTreeSet<String>) {
    fields.insert(path.to_owned());
    match value {
        Value::Array(items) => {
            items.iter().for_each(|it| add_fields(&format!("{path}[]"), it, fields))
        }
        Value::Object(object) => {
            for (name, value) in object.iter().filter(|(name, _)| !name.starts_with("CL_")) {
                add_fields(&format!("{path}.{name}"), value, fields);
            }
        }
        _ => {}
    }
}

#[test]
fn the_tool_keeps_every_field_of_its_json() {
    let source = tempfile::NamedTempFile::new().unwrap();
    fs::write(&source, "kernel void k(global int* x) {}").unwrap();
    let mut fields = BTreeSet::new();
    for (name, arguments) in [
        ("report", "show report-nvidia.json"),
        ("profile", "show profile.json"),
        ("trace", "show trace.json"),
        ("trace", "show trace-timed.json"),
        ("list", "list --from report-nvidia.json"),
        ("check", "check --from report-nvidia.json 9.0"),
        ("diff-reports", "diff report-nvidia.json report-pocl.json"),
        ("diff-profiles", "diff profile.json profile.json"),
        ("diff-profiles", "diff trace.json trace.json"),
        ("diff-profiles", "diff trace-timed.json trace-timed.json"),
        ("doctor", "doctor"),
        ("replay", "replay capture --local 2,2 --under oclgrind"),
        ("replay", "replay capture-linked --local all --runs 1"),
        ("kernels", &format!("kernels {}", source.path().display())),
    ] {
        let mut command = clprobe(&Vec::from_iter(arguments.split(' ').chain(["--json"])));
        // A finding with a cure has the most fields.
        command.env("OCL_ICD_FILENAMES", "missing.so").current_dir(workspace().join("tests/data"));
        let json = serde_json::from_slice(&command.output().unwrap().stdout).expect(name);
        add_fields(&format!("{name} "), &json, &mut fields);
    }
    check("json.txt", fields.into_iter().filter(|path| !path.ends_with([' ', ']'])).collect());
}
