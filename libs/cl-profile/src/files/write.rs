//! Writes a file through a temporary one, so that a failure leaves an earlier file whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::NamedTempFile;

use super::place::{self, Node, is_stream, resolved, tagged};
use crate::error::{Error, Result};

/// Writes a file through a temporary one, so that a failure leaves an earlier file whole. A file
/// that cannot be replaced, such as a bind mount, is overwritten once the temporary one is complete.
/// A device or a pipe is written directly.
///
/// # Errors
/// [`Error::File`] if the file cannot be written, or `write` fails.
pub fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    Draft::filled(path, write)?.map_or(Ok(()), |draft| draft.replace(path))
}

/// Checks before a long run that [`write_whole`] will be able to write `path`. It changes no file.
///
/// # Errors
/// [`Error::File`] if `path` is a folder or is read-only, or is new in a folder that is missing or
/// read-only.
pub fn check_writable(path: &Path) -> Result<()> {
    let checked = match is_stream(path) {
        true if cfg!(unix) => fs::metadata(path).map(drop),
        true => Ok(()),
        false => Draft::new(path).map(drop),
    };
    checked.map_err(|error| unwritable(path, error))
}

/// Opens a path for which [`is_stream`] holds, to add to it.
///
/// # Errors
/// Fails if the stream cannot be opened for writing.
pub fn open_stream(path: &Path) -> io::Result<File> {
    // If stdout is a file, opening it anew would give a second position in that file, and the two
    // writers would overwrite each other.
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;

        match place::descriptor(path) {
            Some(1) => return io::stdout().as_fd().try_clone_to_owned().map(File::from),
            Some(2) => return io::stderr().as_fd().try_clone_to_owned().map(File::from),
            _ => {}
        }
    }
    File::options().append(true).open(path)
}

/// An output that is named before a long run and written after it. It replaces the file that was
/// there at the start, but not one that another process has written since.
#[derive(Debug)]
pub struct Reserved {
    path: PathBuf,
    earlier: Option<Stamp>,
}

/// Changes whenever a file is written or replaced.
type Stamp = (Node, u64, Option<SystemTime>);

fn stamp(path: &Path) -> Option<Stamp> {
    let found = fs::metadata(path).ok()?;
    Some((place::node(path)?, found.len(), found.modified().ok()))
}

impl Reserved {
    /// Notes which file is at `path` now. It changes no file.
    ///
    /// # Errors
    /// Fails as [`check_writable`] does.
    pub fn new(path: &Path) -> Result<Self> {
        check_writable(path).map(|()| Self { path: path.to_owned(), earlier: stamp(path) })
    }

    /// Writes as [`write_whole`] does. If another process has written the file meanwhile, this
    /// writes a new one beside it, such as `run.pid4711.json`, and returns that file's path. A later
    /// call replaces what this one has written.
    ///
    /// # Errors
    /// [`Error::File`] if the file cannot be written, or `write` fails.
    pub fn write(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Option<PathBuf>> {
        let spare = self.write_here_or_beside(write)?;
        self.path = spare.clone().unwrap_or(std::mem::take(&mut self.path));
        self.earlier = stamp(&self.path);
        Ok(spare)
    }

    fn write_here_or_beside(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Option<PathBuf>> {
        let Some(mut draft) = Draft::filled(&self.path, write)? else { return Ok(None) };
        match stamp(&self.path) {
            // Of several processes that end together, only one can create the file.
            None => match draft.file.persist_noclobber(&draft.target) {
                Ok(_) => return Ok(None),
                Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => {
                    draft.file = failure.file;
                }
                // Some file systems have neither hard links nor a rename that refuses to replace.
                Err(failure) => {
                    return Draft { file: failure.file, ..draft }
                        .replace(&self.path)
                        .map(|()| None);
                }
            },
            now if now == self.earlier => return draft.replace(&self.path).map(|()| None),
            Some(_) => {}
        }
        let mut spare = self.path.clone();
        while spare.symlink_metadata().is_ok() {
            spare = tagged(&spare, &format!("pid{}", std::process::id()));
        }
        Draft { target: spare.clone(), ..draft }.replace(&spare).map(|()| Some(spare))
    }
}

/// A temporary file, and the path that is to get its contents.
struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    fn new(path: &Path) -> io::Result<Self> {
        let permissions = match fs::metadata(path) {
            Ok(existing) if existing.is_dir() => return Err(ErrorKind::IsADirectory.into()),
            Ok(existing) => {
                File::options().append(true).open(path)?;
                Some(existing.permissions())
            }
            Err(_) if path.to_string_lossy().ends_with(std::path::is_separator) => {
                return Err(ErrorKind::IsADirectory.into());
            }
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            Err(_) => None,
        };
        let target = resolved(path)?;
        // tempfile's default permissions would hide the result from other users.
        let create = |path: &Path| File::create_new(path);
        let beside = tempfile::Builder::new().make_in(target.parent().unwrap_or(&target), create);
        let file = match (beside, permissions) {
            (Ok(file), Some(permissions)) => {
                file.as_file().set_permissions(permissions)?;
                file
            }
            // A container is often given one writable file in a folder that is read-only.
            (Err(error), Some(_)) if error.kind() != ErrorKind::StorageFull => {
                NamedTempFile::new()?
            }
            (beside, _) => beside?,
        };
        Ok(Self { file, target })
    }

    /// Gives `None` for a stream, which has then been written.
    fn filled(
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Option<Self>> {
        let fill = |file: &File| {
            let mut buffered = BufWriter::new(file);
            write(&mut buffered).and_then(|()| buffered.flush())
        };
        let filled = if is_stream(path) {
            open_stream(path).and_then(|stream| fill(&stream)).map(|()| None)
        } else {
            Self::new(path).and_then(|draft| {
                fill(draft.file.as_file())?;
                draft.file.as_file().sync_all()?;
                Ok(Some(draft))
            })
        };
        filled.map_err(|error| unwritable(path, error))
    }

    /// Puts the contents in place. `name` is the target as the caller spelled it.
    fn replace(self, name: &Path) -> Result<()> {
        let Err(refused) = self.file.persist(&self.target) else { return Ok(()) };
        let mut draft = refused.file;
        let copied = File::create(&self.target).and_then(|mut target| {
            draft.rewind()?;
            io::copy(draft.as_file_mut(), &mut target)?;
            target.sync_all()
        });
        copied.map_err(|error| match draft.keep() {
            Ok((_, kept)) => {
                let (cause, kept) = (error.kind(), kept.display());
                Error::file(name, format_args!("cannot write it: {cause}; the output is in {kept}"))
            }
            Err(_) => unwritable(name, error),
        })
    }
}

fn unwritable(path: &Path, error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::NotFound => Error::file(path, "cannot write it: its folder does not exist"),
        kind => Error::file(path, format_args!("cannot write it: {kind}")),
    }
}
