//! Every file that a build may read.
//!
//! Drivers search in different orders, so each folder's file of a name counts, not just the first.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::directives::{header_names, reads_clock};
use super::environment;
use super::regular_file::RegularFile;
use crate::options::{Word, split_options};

const MAX_TOTAL_BYTES: u64 = 64 << 20;

#[derive(Default, Hash)]
pub struct Headers {
    /// The bytes of each, by each path that leads to it.
    pub contents: BTreeMap<OsString, Vec<u8>>,
    /// What differs once one has been written, even with its old bytes.
    pub stamps: Vec<Stamp>,
}

type Stamp = (Option<std::time::SystemTime>, [i64; 3]);

impl Headers {
    /// `None` if they cannot be known.
    pub fn find(source: &str, options: &str) -> Option<Self> {
        let mut folders = vec![PathBuf::new()];
        for options in environment::extra_options()?.iter().map(String::as_str).chain([options]) {
            folders.extend(include_folders(options).filter(|_| !reads_clock(options.as_bytes()))?);
        }
        folders.extend(environment::system_folders());

        let (mut headers, mut has_clock) = (Self::default(), reads_clock(source.as_bytes()));
        each_header(source.as_bytes(), &folders, |path, bytes, metadata| {
            has_clock |= reads_clock(bytes);
            headers.contents.insert(path.into(), bytes.to_vec());
            headers.stamps.push(stamp(metadata));
        })?;
        (!has_clock).then_some(headers)
    }
}

/// Visits each file that `source` may include, by each path that leads to it. `None` if they cannot
/// all be known.
pub fn each_header(
    source: &[u8],
    folders: &[PathBuf],
    mut visit: impl FnMut(&Path, &[u8], &Metadata),
) -> Option<()> {
    let (mut visited, mut scanned, mut room) = (BTreeSet::new(), BTreeSet::new(), MAX_TOTAL_BYTES);
    let mut waiting = candidates(source, folders)?;
    while let Some(path) = waiting.pop() {
        let is_there = path.metadata().is_ok_and(|metadata| !metadata.is_dir());
        if !is_there || !visited.insert(path.as_os_str().to_owned()) {
            continue;
        }
        let header = RegularFile::read(&path, room).ok()?;
        room -= header.metadata.len();
        // Headers that include each other through `..` have paths without end.
        let beside = path.parent()?.to_owned();
        let real_folder = Path::new(".").join(&beside).canonicalize().ok()?;
        if scanned.insert(real_folder.join(path.file_name()?)) {
            waiting.extend(candidates(&header.bytes, &[folders, &[beside]].concat())?);
        }
        visit(&path, &header.bytes, &header.metadata);
    }
    Some(())
}

/// `None` if the options bring in more than their folders.
fn include_folders(options: &str) -> Option<Vec<PathBuf>> {
    // A macro among them may ask for a header.
    header_names(options.as_bytes())?;
    let words = split_options(options).ok().filter(|words| !words.iter().any(may_hide_option))?;
    let (folders, others): (Vec<_>, Vec<_>) = words.into_iter().partition(|word| word.is_folder);
    let is_known = others.iter().all(|word| word.is_self_contained());
    is_known.then(|| folders.into_iter().map(|word| word.text.into()).collect())
}

/// Whether a driver with other rules for quotes may find an option inside the word, as PoCL finds
/// `-I a` in `-DX='1 -I a -DY=1'`. A minus before a number or a space begins no option.
fn may_hide_option(word: &Word<'_>) -> bool {
    let written = word.written.trim_start_matches(['"', '\'']).as_bytes();
    let may_end_word = |byte: &u8| byte.is_ascii_whitespace() || b"\"'\\".contains(byte);
    written.windows(3).any(|bytes| match bytes {
        [before, b'@', _] => may_end_word(before),
        [before, b'-', next] => may_end_word(before) && !b" .(0123456789".contains(next),
        _ => false,
    })
}

/// Each name that the text asks for, in each folder.
fn candidates(text: &[u8], folders: &[PathBuf]) -> Option<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for name in header_names(text)? {
        let name = name.to_path().ok()?;
        paths.extend(folders.iter().map(|folder| folder.join(name)));
    }
    Some(paths)
}

fn stamp(metadata: &Metadata) -> Stamp {
    #[cfg(unix)]
    let inode = {
        use std::os::unix::fs::MetadataExt;
        [metadata.ino() as i64, metadata.ctime(), metadata.ctime_nsec()]
    };
    #[cfg(not(unix))]
    let inode = [0; 3];
    (metadata.modified().ok(), inode)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn headers_that_include_each_other_are_found_in_every_folder() {
        let root = tempfile::tempdir().unwrap();
        for (folder, text) in [("a", "#include \"../b/x.h\""), ("b", "#include \"../a/x.h\"")] {
            fs::create_dir(root.path().join(folder)).unwrap();
            fs::write(root.path().join(folder).join("x.h"), text).unwrap();
        }
        let options = format!("-I '{}'", root.path().join("a").display());
        let found = Headers::find("#include <x.h>", &options).unwrap();
        assert_eq!(BTreeSet::from_iter(found.contents.values()).len(), 2);
    }

    #[test]
    fn an_option_that_may_read_a_file_or_the_clock_makes_them_unknown() {
        assert!(Headers::find("", "-D A=1 -Werror -cl-std=CL2.0 -I missing").is_some());
        for options in ["-include a.h", "-isystem lib", "@more", "-Wp,-Ilib", "-D NOW=__TIME__"] {
            assert!(Headers::find("", options).is_none(), "{options}");
        }
    }

    #[test]
    fn an_option_inside_quotes_makes_them_unknown() {
        assert!(Headers::find("", r#""-DA=1 -2" -DB='a - b' -DC="-1" -I "d-e f""#).is_some());
        for options in ["-DX='1 -I a'", r#"-DX="-Ia""#, r#"-DX='1 -"I"a'"#, "-DX='1 @more'"] {
            assert!(Headers::find("", options).is_none(), "{options}");
        }
    }
}
