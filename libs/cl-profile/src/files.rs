//! Reads text files within a size limit, and writes files so that a failure loses nothing.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// Reads a text file or a pipe. A byte-order mark decides between UTF-8 and UTF-16.
///
/// # Errors
/// [`Error::File`] if the file cannot be read, or is larger than `max_mib` MiB.
pub fn read_text(path: &Path, max_mib: u64) -> Result<String> {
    let (mut bytes, limit) = (Vec::new(), max_mib.saturating_mul(1 << 20));
    let too_large = || Error::file(path, format_args!("it is over the limit of {max_mib} MiB"));
    let unreadable = |error| Error::file(path, format_args!("cannot read it: {error}"));
    let file = File::open(path).map_err(unreadable)?;
    if file.metadata().map_err(unreadable)?.len() > limit {
        return Err(too_large());
    }
    // A pipe has no length, so the read itself needs a limit too.
    if file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(unreadable)? as u64
        > limit
    {
        return Err(too_large());
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Writes a file through a temporary one beside it, so that a failure leaves an earlier file whole.
/// A device or a pipe is written directly.
///
/// # Errors
/// [`Error::File`] if the file cannot be written, or `write` fails.
pub fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let fill = |file: &File| {
        let mut buffered = BufWriter::new(file);
        write(&mut buffered).and_then(|()| buffered.flush())
    };
    let written = stand_in_for(path).and_then(|stand_in| match stand_in {
        None => fill(&File::options().append(true).open(path)?),
        Some((temporary, target)) => {
            fill(temporary.as_file())?;
            temporary.as_file().sync_all()?;
            temporary.persist(target).map(drop).map_err(|failure| failure.error)
        }
    });
    written.map_err(|error| unwritable(path, error))
}

/// Checks before a long run that [`write_whole`] will be able to write `path`. It changes no file.
///
/// # Errors
/// [`Error::File`] if `path` is a folder or is read-only, or its folder is missing or read-only.
pub fn check_writable(path: &Path) -> Result<()> {
    stand_in_for(path).map(drop).map_err(|error| unwritable(path, error))
}

fn unwritable(path: &Path, error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::NotFound => Error::file(path, "cannot write it: its folder does not exist"),
        kind => Error::file(path, format_args!("cannot write it: {kind}")),
    }
}

/// Creates a temporary file, and gives the path that it is to replace. Gives `None` for a device or
/// a pipe, which is written in place.
fn stand_in_for(path: &Path) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
    // Windows has no metadata for `NUL`, `CON` or a pipe.
    if cfg!(windows) && std::path::absolute(path)?.to_string_lossy().starts_with(r"\\.\") {
        return Ok(None);
    }
    let (target, permissions) = match fs::metadata(path) {
        Ok(existing) if existing.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Ok(existing) if !existing.is_file() || path.starts_with("/dev/fd") => return Ok(None),
        Ok(_) if matches!(path.to_str(), Some("/dev/stdout" | "/dev/stderr")) => return Ok(None),
        Ok(existing) => {
            File::options().append(true).open(path)?;
            (fs::canonicalize(path)?, Some(existing.permissions()))
        }
        Err(_) if path.to_string_lossy().ends_with(std::path::is_separator) => {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        Err(_) => (std::path::absolute(path)?, None),
    };
    // tempfile's default permissions would hide the result from other users.
    let create = |path: &Path| File::create_new(path);
    let temporary = tempfile::Builder::new().make_in(target.parent().unwrap_or(&target), create)?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    Ok(Some((temporary, target)))
}
