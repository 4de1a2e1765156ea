//! A source with copies of its headers, to build on another machine. Needs the feature `mirror`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;

use crate::branches::{live_directives, overrides_known_macros};
use crate::header_name::path_of;
use crate::headers::Headers;
use crate::options::BuildOptions;

/// The folder for the headers that were never files.
const EMBEDDED: &str = "embedded";

/// A source and its headers, as they are now. A header that no OpenCL compiler would read, as behind
/// `#ifndef __OPENCL_VERSION__`, is left out.
///
/// The headers keep their places relative to each other, so that a compiler finds the same ones
/// again. Each path starts at the one folder into which the caller writes them.
///
/// ```
/// use cl_source::mirror::Mirror;
///
/// let embedded = [(b"n.h".to_vec(), b"#define N 4".to_vec())];
/// let current = std::env::current_dir()?;
/// let mirror = Mirror::gather(b"#include <n.h>", "-qcom-fast -I unused", &embedded, &current).unwrap();
/// assert_eq!(mirror.options, "-qcom-fast");
/// assert_eq!(mirror.headers[&mirror.include[0].join("n.h")], b"#define N 4");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Mirror {
    /// The source. Where it named a header by an absolute path, it now names the copy.
    pub text: Vec<u8>,
    /// The options, without any `-I`.
    pub options: String,
    /// The folder to build in, if a header was found below the current folder.
    pub current: Option<PathBuf>,
    /// The folders to pass with `-I`, in order.
    pub include: Vec<PathBuf>,
    /// The contents of each header.
    pub headers: BTreeMap<PathBuf, Vec<u8>>,
    /// The folders that must exist even if empty, because a path with `..` passes through them.
    pub passages: BTreeSet<PathBuf>,
}

impl Mirror {
    /// Copies the headers of a build that runs in the absolute folder `current`. `embedded` holds the
    /// names and texts of the headers that `clCompileProgram` was given. An embedded header keeps
    /// its name, so check that name before writing a file under it.
    ///
    /// Gives `None` if a macro or an option may bring in a header that the copy would miss.
    pub fn gather(
        source: &[u8],
        options: &str,
        embedded: &[(Vec<u8>, Vec<u8>)],
        current: &Path,
    ) -> Option<Self> {
        let options = BuildOptions::parse(options).ok()?;
        options.groups().iter().all(|it| it.is_folder() || !it.may_name_file()).then_some(())?;
        let named = options.include_folders().filter_map(|it| current.join(it).canonicalize().ok());
        let folders = Vec::from_iter([current.to_owned()].into_iter().chain(named));

        let embedded = embedded.iter().map(|(name, text)| Some((path_of(name)?, &text[..])));
        let embedded = embedded.collect::<Option<BTreeMap<_, _>>>()?;
        let is_hidden = |path: &Path| {
            folders.iter().any(|it| path.strip_prefix(it).is_ok_and(|it| embedded.contains_key(it)))
        };
        let search = |narrow| {
            let mut found = BTreeMap::new();
            for text in embedded.values().copied().chain([source]) {
                let files = Headers::in_folders(text, &folders, narrow)?.files.into_iter();
                found.extend(files.filter(|it| !is_hidden(&it.path)).map(|it| (it.path, it.bytes)));
            }
            Some(found)
        };
        let mut found = search(live_directives)?;
        let given = options.without_folders();
        let headers = found.values().map(Vec::as_slice).chain(embedded.values().copied());
        if headers.chain([source, given.as_bytes()]).any(overrides_known_macros) {
            found = search(|_| None)?;
        }

        let mut mirror = Self::mirroring(source, given, &folders, found)?;
        if !embedded.is_empty() {
            mirror.include.insert(0, EMBEDDED.into());
        }
        for (name, text) in embedded {
            let name = Path::new(EMBEDDED).join(name.strip_prefix(".").unwrap_or(name));
            mirror.headers.insert(name, text.to_vec()).is_none().then_some(())?;
        }
        Some(mirror)
    }

    /// Moves the `found` headers below one root. All paths are absolute, and the first of `folders`
    /// is the current one.
    fn mirroring(
        text: &[u8],
        options: String,
        folders: &[PathBuf],
        found: BTreeMap<PathBuf, Vec<u8>>,
    ) -> Option<Self> {
        let is_used = |folder: &&PathBuf| found.keys().any(|path| path.starts_with(folder));
        let current = folders.first().filter(is_used);
        let include = Vec::from_iter(folders.iter().skip(1).filter(is_used).cloned());
        let passages = BTreeSet::from_iter(found.keys().flat_map(|path| passages_of(path)));
        let root = common_ancestor(include.iter().chain(current).chain(&passages));
        let relative = |path: &Path| Some(without_dots(path).strip_prefix(&root).ok()?.to_owned());

        // A header that is named by its whole path is looked for from the root instead.
        let mut is_root_searched = false;
        let mut renamed = |text: &[u8]| {
            let mut text = text.to_vec();
            for (path, (open, close)) in
                found.keys().flat_map(|it| [(it, ('"', '"')), (it, ('<', '>'))])
            {
                let [from, to] =
                    [path, &relative(path)?].map(|it| format!("{open}{}{close}", it.display()));
                if text.contains_str(&from) {
                    (text, is_root_searched) = (text.replace(from, to), true);
                }
            }
            Some(text)
        };
        let (text, mut headers) = (renamed(text)?, BTreeMap::new());
        for (path, bytes) in &found {
            let bytes = renamed(bytes)?;
            // Through a link, `..` leads elsewhere than it seems to.
            (*headers.entry(relative(path)?).or_insert_with(|| bytes.clone()) == bytes)
                .then_some(())?;
        }
        let mut searched = Vec::new();
        for folder in include.iter().chain(is_root_searched.then_some(&root)) {
            searched.extend(Some(relative(folder)?).filter(|it| !searched.contains(it)));
        }
        let passages = passages.iter().map(|folder| relative(folder)).collect::<Option<_>>()?;
        let current = current.and_then(|folder| relative(folder));
        Some(Self { text, options, current, include: searched, headers, passages })
    }
}

/// The file's folder, and both ends of each step up.
fn passages_of(file: &Path) -> Vec<PathBuf> {
    let steps_up = file.ancestors().filter(|path| path.ends_with(".."));
    let ends = steps_up.flat_map(|path| [Some(path), path.parent()]).chain([file.parent()]);
    ends.flatten().map(without_dots).collect()
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            part => plain.push(part),
        }
    }
    plain
}

fn common_ancestor<'a>(folders: impl Iterator<Item = &'a PathBuf> + Clone) -> PathBuf {
    let first = folders.clone().next().map(|first| first.ancestors()).into_iter().flatten();
    let mut common = first.filter(|above| folders.clone().all(|folder| folder.starts_with(above)));
    common.next().map(Path::to_owned).unwrap_or_default()
}
