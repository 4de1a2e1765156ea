//! Folders in which no other user can plant a file.

use std::fs::{self, DirBuilder, Metadata};
use std::io;
use std::path::Path;

/// Makes the folder if it is missing. It fails if that is a link, or if others can write there.
pub(crate) fn require(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    let metadata = fs::symlink_metadata(folder)?;
    match metadata.is_dir() && is_private(folder, &metadata) {
        true => Ok(()),
        false => Err(io::ErrorKind::PermissionDenied.into()),
    }
}

/// Whether this user alone can write the file or folder.
#[cfg(unix)]
pub(crate) fn is_private(_: &Path, metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;

    metadata.uid() == user_id() && metadata.mode() & 0o022 == 0
}

/// std cannot read access lists. What is in the user's profile inherits a private one.
#[cfg(not(unix))]
pub(crate) fn is_private(path: &Path, _: &Metadata) -> bool {
    let profile = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    profile.zip(path.canonicalize().ok()).is_some_and(|(profile, path)| path.starts_with(profile))
}

#[cfg(unix)]
pub(crate) fn user_id() -> u32 {
    // SAFETY: it takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}
