//! The name in an `#include`, and where a compiler looks for that file.

use std::path::{Path, PathBuf};

#[derive(Debug, PartialEq)]
pub(crate) struct HeaderName {
    /// The name with `/` between its folders, and the name as written if that means another file.
    spellings: Vec<PathBuf>,
    /// Whether it is written `"a.h"`, and not `<a.h>`.
    pub is_quoted: bool,
}

impl HeaderName {
    /// Reads the `"a.h"` or `<a.h>` that `text` starts with.
    pub fn read(text: &[u8]) -> Option<Self> {
        let (close, rest) = match text {
            [b'"', rest @ ..] => (b'"', rest),
            [b'<', rest @ ..] => (b'>', rest),
            _ => return None,
        };
        let end = rest.iter().position(|byte| *byte == close || *byte == b'\n')?;
        let name = &rest[..end];
        // Some compilers take a backslash to escape the closing quote.
        if rest[end] != close || name.ends_with(b"\\") {
            return None;
        }
        // A source from Windows may separate folders with backslashes.
        let slashed =
            Vec::from_iter(name.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }));
        let mut spellings = vec![path_of(&slashed)?.to_owned()];
        if slashed != name && !cfg!(windows) {
            spellings.push(path_of(name)?.to_owned());
        }
        Some(Self { spellings, is_quoted: close == b'"' })
    }

    /// The paths to try, in order: `beside` the file that has the directive, and then in `folders`.
    pub fn places(&self, beside: Option<&Path>, folders: &[PathBuf]) -> Vec<PathBuf> {
        let mut places = Vec::new();
        for folder in beside.into_iter().chain(folders.iter().map(PathBuf::as_path)) {
            for name in &self.spellings {
                places.push(folder.join(name));
            }
        }
        places
    }
}

/// `None` if this system has no path with these bytes.
pub(crate) fn path_of(bytes: &[u8]) -> Option<&Path> {
    #[cfg(unix)]
    let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes);
    #[cfg(not(unix))]
    let name = str::from_utf8(bytes).ok()?;
    Some(Path::new(name))
}
