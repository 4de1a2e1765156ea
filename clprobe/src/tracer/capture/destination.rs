//! The folder of a capture, which appears whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cl_profile::json::write_pretty_json;

use crate::capture::{MANIFEST_FILE, Manifest};
use crate::tracer::private_folder::PrivateFolder;

pub struct Destination {
    path: PathBuf,
    /// A folder beside the destination, so that one rename puts the whole capture in place.
    unfinished: PrivateFolder,
}

impl Destination {
    /// Fails now, and not once the program has run.
    pub fn prepare(named: &Path) -> Result<Self> {
        let cannot = || format!("cannot make the folder {}", named.display());
        let path = match named.canonicalize() {
            Ok(path) if fs::read_dir(&path).is_ok_and(|mut files| files.next().is_none()) => path,
            _ if named.symlink_metadata().is_ok() => {
                bail!("{} exists, and nothing is overwritten: name a new folder", named.display())
            }
            _ => std::path::absolute(named).with_context(cannot)?,
        };
        let unfinished = match PrivateFolder::new(path.parent().with_context(cannot)?, ".clprobe-")
        {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bail!("{}: the folder above it does not exist", cannot())
            }
            made => made.map_err(|error| io::Error::from(error.kind())).with_context(cannot)?,
        };
        Ok(Self { path, unfinished })
    }

    pub fn unfinished(&self) -> &Path {
        self.unfinished.path()
    }

    /// A rename takes the place of an empty folder, and of nothing else.
    pub fn finish(self, manifest: &Manifest) -> Result<()> {
        let folder = self.unfinished();
        write_pretty_json(&mut File::create_new(folder.join(MANIFEST_FILE))?, manifest)?;
        secure(folder)?;
        let Err(error) = fs::rename(folder, &self.path) else { return Ok(()) };
        // The program may have run for hours.
        let spare = self.path.with_extension(format!("{}.capture", std::process::id()));
        fs::rename(folder, &spare)
            .with_context(|| format!("cannot make {}", self.path.display()))?;
        bail!("cannot make {}: {error}. It is in {} instead", self.path.display(), spare.display())
    }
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
