//! The folder of a capture, which appears whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cl_profile::json::write_pretty_json;

use crate::capture::{MANIFEST_FILE, Manifest};
use crate::private_folder::PrivateFolder;

pub struct Destination {
    path: PathBuf,
    /// Whether the folder was there already. It may then be a mount point or a shell's current folder,
    /// which must not be replaced, so the capture is made inside it.
    is_reused: bool,
    /// Where the capture is made, on the same file system as the destination.
    unfinished: PrivateFolder,
}

impl Destination {
    /// Fails now, and not once the program has run.
    pub fn prepare(named: &Path) -> Result<Self> {
        let cannot = || format!("cannot make the folder {}", named.display());
        let path = match named.canonicalize() {
            Ok(path) if is_empty(&path) => path,
            _ if named.symlink_metadata().is_ok() => {
                bail!("{} exists, and nothing is overwritten: name a new folder", named.display())
            }
            _ => std::path::absolute(named).with_context(cannot)?,
        };
        let is_reused = path.exists();
        let place = if is_reused { &path } else { path.parent().with_context(cannot)? };
        let unfinished = match PrivateFolder::new(place, ".clprobe-") {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bail!("{}: the folder above it does not exist", cannot())
            }
            made => made.map_err(|error| io::Error::from(error.kind())).with_context(cannot)?,
        };
        Ok(Self { path, is_reused, unfinished })
    }

    pub fn unfinished(&self) -> &Path {
        self.unfinished.path()
    }

    /// Puts the capture in place, and overwrites nothing.
    pub fn finish(self, manifest: &Manifest) -> Result<()> {
        let folder = self.unfinished();
        write_pretty_json(&mut File::create_new(folder.join(MANIFEST_FILE))?, manifest)?;
        secure(folder)?;
        let moved = if self.is_reused {
            move_files(folder, &self.path)
        } else {
            fs::rename(folder, &self.path)
        };
        let Err(error) = moved else { return Ok(()) };
        // The program may have run for hours.
        let name = self.path.with_extension(format!("{}.capture", std::process::id()));
        let spare = folder.with_file_name(name.file_name().unwrap_or("capture".as_ref()));
        fs::rename(folder, &spare)
            .with_context(|| format!("cannot make {}", self.path.display()))?;
        bail!("cannot make {}: {error}. It is in {} instead", self.path.display(), spare.display())
    }
}

/// A new file system has the folder `lost+found`.
fn is_empty(folder: &Path) -> bool {
    let is_own =
        |entry: io::Result<fs::DirEntry>| entry.is_ok_and(|it| it.file_name() == "lost+found");
    fs::read_dir(folder).is_ok_and(|mut entries| entries.all(is_own))
}

/// The manifest comes last, so that a folder which has one is complete.
fn move_files(from: &Path, to: &Path) -> io::Result<()> {
    let names = fs::read_dir(from)?.map(|entry| Ok(entry?.file_name()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort_by_key(|name| name == MANIFEST_FILE);
    if names.iter().any(|name| to.join(name).symlink_metadata().is_ok()) {
        return Err(ErrorKind::DirectoryNotEmpty.into());
    }
    names.iter().try_for_each(|name| fs::rename(from.join(name), to.join(name)))
}

/// Each file stays private if it is moved out, and outlasts a loss of power.
fn secure(path: &Path) -> io::Result<()> {
    let is_folder = path.is_dir();
    if is_folder {
        fs::read_dir(path)?.try_for_each(|entry| secure(&entry?.path()))?;
    }
    // Some file systems have no permissions to set.
    let _ =
        fs::set_permissions(path, Permissions::from_mode(if is_folder { 0o700 } else { 0o600 }));
    File::open(path)?.sync_all()
}
