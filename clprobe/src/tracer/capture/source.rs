//! A source with its headers, as they were when the program built it.
//!
//! Headers keep their places relative to each other, so that a compiler finds the same ones again.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;
use cl_source::headers::each_header;
use cl_source::options::split_options;
use serde::Deserialize;

use crate::capture::{Inside, Unit};

/// What the layer tells of a source.
#[derive(Deserialize)]
pub struct Told {
    source: Vec<u8>,
    options: Vec<u8>,
    /// The names and texts that `clCompileProgram` was given.
    embedded: Vec<(Vec<u8>, Vec<u8>)>,
    /// The program's current one.
    folder: Vec<u8>,
}

/// All paths start at the folder for its headers.
#[derive(PartialEq, Eq, Hash)]
pub struct Source {
    text: Vec<u8>,
    options: String,
    current: Option<PathBuf>,
    include: Vec<PathBuf>,
    headers: BTreeMap<PathBuf, Vec<u8>>,
    /// Those that a path with `..` only passes through.
    passages: BTreeSet<PathBuf>,
}

/// Holds the headers that were never files.
const EMBEDDED: &str = "embedded";

impl Source {
    /// `None` if a macro or an option may bring in a header that we would miss.
    pub fn gather(told: &Told) -> Option<Self> {
        let words = split_options(str::from_utf8(&told.options).ok()?).ok()?;
        let (folders, others): (Vec<_>, Vec<_>) = words.iter().partition(|word| word.is_folder);
        others.iter().all(|word| word.is_self_contained()).then_some(())?;
        let current = Path::new(OsStr::from_bytes(&told.folder));
        let named = folders.iter().filter_map(|word| current.join(&word.text).canonicalize().ok());
        let folders = Vec::from_iter([current.to_owned()].into_iter().chain(named));

        let embedded = told.embedded.iter().map(|(name, text)| Some((name.to_path().ok()?, text)));
        let embedded = embedded.collect::<Option<BTreeMap<_, _>>>()?;
        let is_hidden = |path: &Path| {
            folders.iter().any(|it| path.strip_prefix(it).is_ok_and(|it| embedded.contains_key(it)))
        };
        let mut found = BTreeMap::new();
        for text in embedded.values().copied().chain([&told.source]) {
            each_header(text, &folders, |path, bytes, _| {
                found.extend((!is_hidden(path)).then(|| (path.to_owned(), bytes.to_vec())));
            })?;
        }

        let options = String::from_iter(others.iter().map(|word| word.written));
        let mut source = Self::mirroring(&told.source, options.trim_end(), &folders, found)?;
        if !embedded.is_empty() {
            source.include.insert(0, EMBEDDED.into());
        }
        for (name, text) in embedded {
            let name = Path::new(EMBEDDED).join(name.strip_prefix(".").unwrap_or(name));
            source.headers.insert(name, text.clone()).is_none().then_some(())?;
        }
        let mut paths = source.headers.keys().chain(&source.include).chain(&source.current);
        paths.all(|path| inside("headers", path).is_ok()).then_some(source)
    }

    /// The paths are absolute, and the first folder is the current one.
    fn mirroring(
        text: &[u8],
        options: &str,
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
        let include = include.iter().chain(is_root_searched.then_some(&root));
        let include =
            include.map(|folder| relative(folder)).collect::<Option<indexmap::IndexSet<_>>>()?;
        let passages = passages.iter().map(|folder| relative(folder)).collect::<Option<_>>()?;
        let (options, include) = (options.to_owned(), include.into_iter().collect());
        let current = current.and_then(|folder| relative(folder));
        Some(Self { text, options, current, include, headers, passages })
    }

    /// `suffix` keeps the units of a linked program apart.
    pub fn save(&self, folder: &Path, suffix: &str) -> io::Result<Unit> {
        let headers = format!("headers{suffix}");
        let write = |name: Inside, text: &[u8]| {
            let path = folder.join(&name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, text).map(|()| name)
        };
        for passage in &self.passages {
            fs::create_dir_all(folder.join(&headers).join(passage))?;
        }
        let saved = self.headers.iter().map(|(name, text)| write(inside(&headers, name)?, text));
        Ok(Unit {
            file: write(inside(&format!("source{suffix}.cl"), "".as_ref())?, &self.text)?,
            options: self.options.clone(),
            current_folder: self.current.as_ref().map(|name| inside(&headers, name)).transpose()?,
            include: self
                .include
                .iter()
                .map(|name| inside(&headers, name))
                .collect::<io::Result<_>>()?,
            headers: saved.collect::<io::Result<_>>()?,
        })
    }
}

fn inside(start: &str, rest: &Path) -> io::Result<Inside> {
    let path = PathBuf::from_iter(Path::new(start).join(rest).components());
    let name = path.into_os_string().into_string().or(Err(io::ErrorKind::InvalidFilename))?;
    Inside::try_from(name).map_err(io::Error::other)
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
