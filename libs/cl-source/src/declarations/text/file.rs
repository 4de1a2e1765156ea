//! Finding, decoding and keeping the source's files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use super::{Arena, Line, Place, Result, lex};
use crate::header_name::HeaderName;

const MAX_FILE_SIZE: u64 = 64 << 20;

/// One source or header, split into tokens.
#[derive(Debug)]
pub struct File<'a> {
    /// The file's path from the root of its `Files`, for messages.
    pub(crate) name: &'a str,
    pub(crate) rows: Vec<&'a str>,
    pub(crate) lines: Vec<Line<'a>>,
}

impl<'a> File<'a> {
    /// Makes a file from `text`. Messages call it `name`, and its headers are looked for beside that.
    ///
    /// # Errors
    /// Fails if the text has a NUL, or a comment that never ends.
    pub fn new(name: &str, text: &str, arena: &'a Arena) -> Result<Rc<Self>> {
        let name = arena.alloc_str(name);
        let text = arena.alloc_str(&text.replace("\r\n", "\n").replace('\r', "\n"));
        let rows = Vec::from_iter(text.split('\n'));
        if let Some(row) = rows.iter().position(|row| row.contains('\0')) {
            return Err(Place { file: name, line: row + 1 }.problem("there is a NUL in this line"));
        }
        Ok(Rc::new(Self { name, rows, lines: lex(text, name, arena)? }))
    }
}

/// Opens sources and their headers, and reads each file once.
#[derive(Debug)]
pub struct Files<'a> {
    pub(crate) arena: &'a Arena,
    root: PathBuf,
    include_folders: Vec<PathBuf>,
    opened: Vec<(PathBuf, Rc<File<'a>>)>,
    /// Texts that stand in for the files at these paths, which may have changed or never existed.
    pub(crate) copies: BTreeMap<PathBuf, &'a str>,
}

impl<'a> Files<'a> {
    /// Relative paths start at `root`. `include_folders` are searched in order, as those of `-I` are.
    pub fn new(arena: &'a Arena, root: &Path, include_folders: Vec<PathBuf>) -> Self {
        let (opened, copies) = Default::default();
        Self { arena, root: root.to_owned(), include_folders, opened, copies }
    }

    /// The full path of each file that was read, for a build system to watch.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.opened.iter().map(|(path, _)| &**path)
    }

    /// Each file that was read.
    #[cfg(feature = "rewrite")]
    pub(crate) fn opened(&self) -> impl Iterator<Item = &File<'a>> {
        self.opened.iter().map(|(_, file)| &**file)
    }

    /// Reads the file `name`, which may be UTF-8, Latin-1, or UTF-16 with a byte-order mark.
    ///
    /// # Errors
    /// The outer error means that `name` is no readable file of at most 64 MiB. The inner error is
    /// that of [`File::new`].
    pub fn open(&mut self, name: &str) -> io::Result<Result<Rc<File<'a>>>> {
        let named = self.root.join(name);
        let copy = self.copies.get(&named).copied();
        let path = named.canonicalize().or_else(|error| copy.map(|_| named).ok_or(error))?;
        if let Some((_, file)) = self.opened.iter().find(|(opened, _)| *opened == path) {
            return Ok(Ok(file.clone()));
        }
        let file = match copy {
            Some(text) => File::new(name, text, self.arena),
            None => File::new(name, &read_text(&path)?, self.arena),
        };
        Ok(file.inspect(|file| self.opened.push((path, file.clone()))))
    }

    /// Looks for a header, such as `"a.h"` or `<a.h>`, that is included at `place`.
    pub(crate) fn header(&mut self, header: &str, place: Place<'_>) -> Result<Rc<File<'a>>> {
        let name = HeaderName::read(header.as_bytes())
            .ok_or_else(|| place.problem("expected `#include \"file\"` or `#include <file>`"))?;
        let beside = Path::new(place.file).parent().filter(|_| name.is_quoted);
        let exists = |path: PathBuf| self.copies.contains_key(&path) || path.is_file();
        let mut paths = name.places(beside, &self.include_folders).into_iter();
        let path = paths.find(|path| exists(self.root.join(path))).ok_or_else(|| {
            place.problem(format!("cannot find {header}: name its folder in `include(\"...\")`"))
        })?;
        self.open(&path.to_string_lossy())
            .map_err(|error| place.problem(format!("cannot read {header}: {error}")))?
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    let facts = path.metadata()?;
    if !facts.is_file() || facts.len() > MAX_FILE_SIZE {
        return Err(io::Error::other("it is not a file of at most 64 MiB"));
    }
    Ok(decode(&fs::read(path)?))
}

/// Text as editors save it: UTF-16 with its mark, or UTF-8 in which a stray byte is Latin-1.
pub fn decode(bytes: &[u8]) -> String {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&Vec::from_iter(bytes.as_chunks().0.iter().copied().map(unit)))
    };
    let text = match bytes {
        [0xff, 0xfe, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] => utf16(u16::from_be_bytes),
        _ => bytes.utf8_chunks().fold(String::new(), |text, chunk| {
            text + chunk.valid()
                + &String::from_iter(chunk.invalid().iter().copied().map(char::from))
        }),
    };
    text.trim_start_matches('\u{feff}').to_owned()
}
