//! Finds every file that a build may read.

use std::collections::HashSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::directives::Requests;
use super::environment;
use super::regular_file::RegularFile;
use crate::options::{BuildOptions, Word};

const MAX_TOTAL_BYTES: u64 = 64 << 20;

/// A file that a build may read.
#[derive(Debug, Hash)]
pub struct Header {
    /// An include folder, joined with the name in the directive.
    pub path: PathBuf,
    /// The file's contents.
    pub bytes: Vec<u8>,
    /// Changes whenever the file is written, even with the bytes that it had.
    pub stamp: Stamp,
}

/// A file's time of modification and, on Unix, its inode's number and time of change.
pub type Stamp = (Option<SystemTime>, [i64; 3]);

/// Every file that a build may read.
///
/// Drivers search their folders in different orders, so each file of a name counts, and not only
/// the first. A header under an `#if` counts whether or not the branch is taken.
///
/// ```
/// use cl_source::headers::Headers;
///
/// let headers = Headers::of_build("kernel void k() {}", "-D N=4 -I kernels").unwrap();
/// assert!(headers.files.is_empty());
/// assert!(Headers::of_build("#include CONFIG", "").is_none());
/// ```
#[derive(Debug, Hash)]
pub struct Headers {
    /// The files in the order in which they were found, once for each path that leads to them.
    pub files: Vec<Header>,
    /// Whether a text names a macro such as `__TIME__`, so that two builds of these files may differ.
    pub reads_clock: bool,
}

impl Headers {
    /// The files that building `source` with `options` may read in this process: in the current
    /// folder, the folders of `-I`, the system's, and those that drivers take from the environment.
    ///
    /// Gives `None` if the result of the build may depend on more than these files: a macro names a
    /// header, an option such as `-include` names a file or uses `__TIME__`, or the headers
    /// are unreadable or over 64 MiB.
    pub fn of_build(source: &str, options: &str) -> Option<Self> {
        let mut folders = vec![PathBuf::new()];
        for extra in environment::extra_options()? {
            add_include_folders(&extra, &mut folders)?;
        }
        add_include_folders(options, &mut folders)?;
        environment::add_system_folders(&mut folders);
        Self::in_folders(source.as_bytes(), &folders, |_| None)
    }

    /// The files that `source` may include from `folders`. `None` if they cannot all be known.
    /// `narrow` may give the only part of a text that needs to be searched.
    pub(crate) fn in_folders(
        source: &[u8],
        folders: &[PathBuf],
        narrow: fn(&[u8]) -> Option<Vec<u8>>,
    ) -> Option<Self> {
        let (mut found, mut waiting) = (Self { files: Vec::new(), reads_clock: false }, Vec::new());
        let (mut visited, mut scanned, mut room) =
            (HashSet::new(), HashSet::new(), MAX_TOTAL_BYTES);
        let mut scan = |text: &[u8], beside: Option<&Path>, waiting: &mut Vec<PathBuf>| {
            let requests = Requests::of(narrow(text).as_deref().unwrap_or(text))?;
            found.reads_clock |= requests.reads_clock;
            for name in &requests.names {
                waiting.append(&mut name.places(beside, folders));
            }
            Some(())
        };
        scan(source, None, &mut waiting)?;
        while let Some(path) = waiting.pop() {
            let is_there = path.metadata().is_ok_and(|metadata| !metadata.is_dir());
            if !is_there || !visited.insert(path.as_os_str().to_owned()) {
                continue;
            }
            let RegularFile { metadata, bytes, .. } = RegularFile::read(&path, room).ok()?;
            room -= metadata.len();
            // Headers that include each other through `..` have paths without end.
            let real_folder = Path::new(".").join(path.parent()?).canonicalize().ok()?;
            if scanned.insert(real_folder.join(path.file_name()?).into_os_string()) {
                scan(&bytes, path.parent(), &mut waiting)?;
            }
            found.files.push(Header { path, bytes, stamp: stamp(&metadata) });
        }
        Some(found)
    }
}

/// `None` if the options may bring in more than their folders.
fn add_include_folders(options: &str, folders: &mut Vec<PathBuf>) -> Option<()> {
    // A macro among the options may ask for a header or the time.
    Requests::of(options.as_bytes()).filter(|requests| !requests.reads_clock)?;
    let options = BuildOptions::parse(options).ok()?;
    options.include_folders().for_each(|folder| folders.push(folder.into()));
    let is_known =
        |word: &Word<'_>| (word.is_folder || word.is_self_contained()) && !may_hide_option(word);
    options.words.iter().all(is_known).then_some(())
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
        let found = Headers::of_build("#include <x.h>", &options).unwrap();
        assert_eq!(
            HashSet::<_>::from_iter(found.files.iter().map(|header| &header.bytes)).len(),
            2
        );
    }

    #[test]
    fn an_option_that_may_read_a_file_or_the_clock_makes_them_unknown() {
        assert!(Headers::of_build("", "-D A=1 -Werror -cl-std=CL2.0 -I missing").is_some());
        for options in ["-include a.h", "-isystem lib", "@more", "-Wp,-Ilib", "-D NOW=__TIME__"] {
            assert!(Headers::of_build("", options).is_none(), "{options}");
        }
    }

    #[test]
    fn an_option_inside_quotes_makes_them_unknown() {
        assert!(Headers::of_build("", r#""-DA=1 -2" -DB='a - b' -DC="-1" -I "d-e f""#).is_some());
        for options in ["-DX='1 -I a'", r#"-DX="-Ia""#, r#"-DX='1 -"I"a'"#, "-DX='1 @more'"] {
            assert!(Headers::of_build("", options).is_none(), "{options}");
        }
    }
}
