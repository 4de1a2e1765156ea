//! Imports run one way in every crate. No two modules import each other, directly or in a ring, and
//! where a module says so, each of its parts imports only from the parts that are declared above it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use cl_property_tests::programs::workspace;
use regex_lite::Regex;

const CRATES: [&str; 7] = [
    "libs/cl-profile/src",
    "libs/cl-source/src",
    "cl-property-derive/src",
    "cl-runtime/src",
    "clprobe/layer/library",
    "clprobe/layer/src",
    "clprobe/src",
];

const DECLARES_ORDER: &str = "Each module imports only from those above it";

type Names = Vec<String>;

struct Module {
    parts: Names,
    declares_order: bool,
    /// The paths in its `use` lines and its code. A glob ends in `*`.
    paths: Vec<Names>,
    /// What its `use` lines bring into scope, by name.
    imports: BTreeMap<String, Names>,
    items: BTreeSet<String>,
}

/// A crate's modules, by their paths from its root.
#[derive(Default)]
struct Crate(BTreeMap<Names, Module>);

fn captures<'a>(pattern: &str, code: &'a str) -> Vec<&'a str> {
    let pattern = Regex::new(pattern).unwrap();
    pattern.captures_iter(code).map(|found| found.get(1).unwrap().as_str()).collect()
}

/// Flattens the tree of a `use` line, such as `a::{b, c::{self, d}}`.
fn paths_in(tree: &str) -> Vec<Names> {
    let (mut paths, mut path, mut starts) = (Vec::new(), Names::new(), vec![0]);
    for token in captures(r"( as \w+|\w+|[{},*])", &format!("{tree},")) {
        match token {
            "{" => starts.push(path.len()),
            "," | "}" => {
                let start = *starts.last().unwrap();
                if path.len() > start {
                    paths.push(path.clone());
                }
                starts.truncate(starts.len() - usize::from(token == "}"));
                path.truncate(*starts.last().unwrap());
            }
            _ if token.starts_with(" as ") => {}
            name => path.push(name.to_owned()),
        }
    }
    paths.iter_mut().for_each(|path| _ = path.pop_if(|last| last == "self"));
    paths
}

impl Crate {
    fn add(&mut self, read: &dyn Fn(&[String]) -> Option<String>, at: Names) {
        let Some(text) = read(&at) else { return };
        let shipped =
            Regex::new(r"#\[cfg\(test\)\]\s*mod \w+ \{").unwrap().split(&text).next().unwrap();
        let code = Regex::new(r"//.*|#\[cfg\(test\)\]\s*mod \w+;|\(in [\w:]+\)")
            .unwrap()
            .replace_all(shipped, "");
        let used = Vec::from_iter(
            captures(r"\buse ((?:\w+::|\{)[\w\s:{},*]+);", &code).into_iter().flat_map(paths_in),
        );
        let in_code =
            captures(r"[^:\w]((?:crate|super)(?:::\w+)+)", &code).into_iter().flat_map(paths_in);
        let items = captures(
            r"(?m)(?:^(?:pub\S* )?|; )(?:mod|struct|enum|trait|type|fn|const|static|macro_rules!) (\w+)",
            &code,
        );
        let module = Module {
            parts: captures(r"\bmod (\w+);", &code).into_iter().map(String::from).collect(),
            declares_order: text.contains(DECLARES_ORDER),
            imports: used.iter().map(|path| (path.last().unwrap().clone(), path.clone())).collect(),
            paths: used.into_iter().chain(in_code).collect(),
            items: items.into_iter().map(String::from).collect(),
        };
        for part in &module.parts {
            self.add(read, [&at[..], std::slice::from_ref(part)].concat());
        }
        self.0.insert(at, module);
    }

    /// The module that defines what `path` names in the module `at`, behind any re-exports.
    fn owner(&self, at: &[String], path: &[String], is_first: bool) -> Option<Names> {
        let module = self.0.get(at)?;
        let Some((name, rest)) = path.split_first() else { return Some(at.to_vec()) };
        let follow = |import: &[String], rest| self.owner(at, &[import, rest].concat(), true);
        match name.as_str() {
            "crate" => self.owner(&[], rest, false),
            "super" => self.owner(at.split_last()?.1, rest, false),
            "self" | "*" => self.owner(at, rest, false),
            _ if module.parts.contains(name) => self.owner(&[at, &path[..1]].concat(), rest, false),
            // The path starts with another crate's name.
            _ if is_first && module.imports.get(name).is_none_or(|import| import[0] == *name) => {
                None
            }
            _ if module.items.contains(name) => Some(at.to_vec()),
            _ if module.imports.contains_key(name) => follow(&module.imports[name], rest),
            _ => {
                let globs = module.paths.iter().filter_map(|it| it.strip_suffix(&["*".to_owned()]));
                let mut of_parts = globs
                    .filter_map(|glob| self.owner(at, glob, true))
                    .filter(|it| it.len() > at.len());
                of_parts.find_map(|part| self.owner(&part, path, false))
            }
        }
    }

    /// Each import between two parts of a module, as that module, the importer and the imported.
    fn edges(&self) -> BTreeMap<(Names, String, String), String> {
        let mut edges = BTreeMap::new();
        for (at, module) in &self.0 {
            for path in &module.paths {
                let owner = self.owner(at, path, true).unwrap_or_default();
                let shared =
                    at.iter().zip(&owner).take_while(|(ours, theirs)| ours == theirs).count();
                if let (Some(user), Some(used)) = (at.get(shared), owner.get(shared)) {
                    let evidence = format!("{} imports {}", at.join("::"), path.join("::"));
                    edges.insert((at[..shared].to_vec(), user.clone(), used.clone()), evidence);
                }
            }
        }
        edges
    }

    fn breaches(&self) -> Vec<String> {
        let edges = self.edges();
        let is_breach = |(parent, user, used): &(Names, String, String)| {
            let Module { parts, declares_order, .. } = &self.0[parent];
            if *declares_order {
                return parts.iter().find(|part| [user, used].contains(part)) == Some(user);
            }
            let mut reached = BTreeSet::from([used]);
            for _ in parts {
                let next =
                    edges.keys().filter(|(of, from, _)| of == parent && reached.contains(from));
                reached.extend(Vec::from_iter(next.map(|(.., to)| to)));
            }
            reached.contains(user)
        };
        edges.iter().filter(|(edge, _)| is_breach(edge)).map(|(_, it)| it.clone()).collect()
    }
}

fn read_module(root: &Path, at: &[String]) -> Option<String> {
    let path = root.join(at.join("/"));
    let files = ["lib.rs", "main.rs", "mod.rs"].map(|file| path.join(file));
    files.into_iter().chain([path.with_extension("rs")]).find_map(|it| fs::read_to_string(it).ok())
}

#[test]
fn imports_run_one_way_in_every_crate() {
    let mut breaches = Vec::new();
    for folder in CRATES {
        let mut tree = Crate::default();
        tree.add(&|at| read_module(&workspace().join(folder), at), Names::new());
        assert!(tree.edges().len() >= 2, "{folder} was not understood");
        breaches.extend(tree.breaches().into_iter().map(|breach| format!("{folder}: {breach}")));
    }
    assert!(breaches.is_empty(), "{breaches:#?}");
}

#[test]
fn a_ring_and_a_wrong_order_are_found_behind_re_exports() {
    let breaches = |root: &str, of_b: &str| {
        let files = [("", root), ("a", "use crate::{Bee as B, x}; struct Ant;"), ("b", of_b)];
        let read = |at: &[String]| Some(files.iter().find(|it| it.0 == at.join("/"))?.1.to_owned());
        let mut tree = Crate::default();
        tree.add(&read, Names::new());
        tree.breaches()
    };
    let root = "mod a; mod b; pub use b::*;";
    assert_eq!(breaches(root, "struct Bee;"), [""; 0]);
    assert_eq!(breaches(root, "struct Bee(super::a::Ant);").len(), 2);
    let ordered = format!("// {DECLARES_ORDER}\n{root}");
    assert_eq!(breaches(&ordered, "struct Bee;"), ["a imports crate::Bee"]);
}
