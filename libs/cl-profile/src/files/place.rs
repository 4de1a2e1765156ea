//! What a path leads to: a stream, a file under any of its names, or the place of a new file.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Linux gives up on a path after this many symbolic links.
const MOST_LINKS: usize = 40;

/// Identifies a file, whichever link, mount or spelling a path reaches it by.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileId {
    /// The file itself, or the folder of a file that does not exist yet.
    existing: Node,
    new_name: Option<OsString>,
}

impl FileId {
    /// The file that `path` names, or that writing to `path` would create. `None` for a device, a
    /// pipe, a folder, and a path that leads nowhere.
    pub fn of(path: &Path) -> Option<Self> {
        if let Ok(found) = fs::metadata(path) {
            return found.is_file().then_some(Self { existing: node(path)?, new_name: None });
        }
        let target = resolved(path).ok()?;
        let mut name = target.file_name()?.to_owned();
        if cfg!(any(windows, target_os = "macos")) {
            name.make_ascii_lowercase();
        }
        Some(Self { existing: node(target.parent()?)?, new_name: Some(name) })
    }
}

#[cfg(unix)]
pub(super) type Node = (u64, u64);

#[cfg(unix)]
pub(super) fn node(path: &Path) -> Option<Node> {
    use std::os::unix::fs::MetadataExt;

    fs::metadata(path).ok().map(|found| (found.dev(), found.ino()))
}

#[cfg(not(unix))]
pub(super) type Node = PathBuf;

#[cfg(not(unix))]
pub(super) fn node(path: &Path) -> Option<Node> {
    fs::canonicalize(path).ok()
}

/// Whether `path` is a device, a pipe or an open descriptor such as `/dev/stdout`. Writing adds to
/// a stream, and never replaces it.
pub fn is_stream(path: &Path) -> bool {
    // Windows has no metadata for `NUL`, `CON` or a pipe.
    let is_windows_device = cfg!(windows)
        && std::path::absolute(path).is_ok_and(|it| it.to_string_lossy().starts_with(r"\\.\"));
    is_windows_device
        || descriptor(path).is_some()
        || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// The number of the open descriptor that `path` stands for.
pub(super) fn descriptor(path: &Path) -> Option<u32> {
    match path.to_str().filter(|_| cfg!(unix))? {
        "/dev/stdout" => Some(1),
        "/dev/stderr" => Some(2),
        name => name.strip_prefix("/dev/fd/").or(name.strip_prefix("/proc/self/fd/"))?.parse().ok(),
    }
}

/// The absolute path behind any symbolic links, also if the last link's target does not exist yet.
pub(super) fn resolved(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::ErrorKind::InvalidFilename.into())
}

/// The path with `tag` before its extension: `run.json` and `rank-2` give `run.rank-2.json`.
pub fn tagged(path: &Path, tag: &str) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    for part in [Some(tag.as_ref()), path.extension()].into_iter().flatten() {
        name.extend([".".as_ref(), part]);
    }
    path.with_file_name(name)
}
