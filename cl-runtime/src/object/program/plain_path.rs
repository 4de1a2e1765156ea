//! Paths that every driver takes as one word of its options.

use std::path::Path;

use super::Program;
use crate::{Error, Result};

impl Program {
    /// The option `-I FOLDER`, written so that every driver finds the folder's headers.
    ///
    /// Use this for a path that is known only at run time. Drivers differ on spaces and quotes, so
    /// on Unix the option names a link to such a folder, and the build's log shows that link.
    ///
    /// # Errors
    /// Fails if the path has a `"` or is not UTF-8, and no link to it can be made.
    pub fn include_option(folder: &Path) -> Result<String> {
        let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        match (plain_path(folder), folder.to_str()) {
            (Some(plain), _) => Ok(format!("-I {plain}")),
            (None, Some(path)) if !path.contains('"') => Ok(format!("-I \"{path}\"")),
            _ => Err(Error::InvalidInput(format!(
                "no option can name the include folder {folder:?}: give it a simpler name"
            ))),
        }
    }
}

/// Whether the path needs no quotes.
pub fn is_plain(path: &str) -> bool {
    let marks = if cfg!(windows) { "/._-+\\:" } else { "/._-+" };
    path.chars().all(|character| character.is_ascii_alphanumeric() || marks.contains(character))
}

/// The folder's path if it is plain, or else the path of a link to the folder, if one can be made.
// Fault::IncludeFolderIsSplit
pub fn plain_path(folder: &Path) -> Option<String> {
    match folder.to_str() {
        Some(path) if is_plain(path) => Some(path.to_owned()),
        #[cfg(unix)]
        _ => link::to(&std::path::absolute(folder).ok()?),
        // Links need a privilege on Windows.
        #[cfg(not(unix))]
        _ => None,
    }
}

/// A folder always gets the same link, which stays: drivers' own caches are keyed by the options.
#[cfg(unix)]
mod link {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    use std::path::{Path, PathBuf};
    use std::{env, fs};

    use crate::private_folder;

    pub fn to(folder: &Path) -> Option<String> {
        let of_session = env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from);
        let places = of_session.into_iter().chain([env::temp_dir(), "/tmp".into()]);
        places
            .filter(|place| place.is_absolute() && place.is_dir())
            .find_map(|place| make(folder, &place))
    }

    fn make(folder: &Path, place: &Path) -> Option<String> {
        let links = place.join(format!("cl-runtime-links-{}", private_folder::user_id()));
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(folder);
        let link = links.join(format!("{hash:016x}"));
        let path = link.to_str().filter(|path| super::is_plain(path))?;
        private_folder::require(&links).ok()?;
        let leads_there = || fs::read_link(&link).is_ok_and(|target| target == folder);
        if !leads_there() {
            remove_dangling(&links);
        }
        // The link may exist already, or another process may be making it.
        (std::os::unix::fs::symlink(folder, &link).is_ok() || leads_there()).then(|| path.into())
    }

    fn remove_dangling(links: &Path) {
        for link in fs::read_dir(links).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if link.try_exists().is_ok_and(|exists| !exists) {
                let _ = fs::remove_file(link);
            }
        }
    }
}
