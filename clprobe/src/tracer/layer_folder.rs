//! The private folder that holds the layer while a program runs.

use std::collections::BTreeSet;
use std::ffi::{CString, OsString};
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::protocol::*;
use crate::drivers::variable;

const LAYER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/layer.so"));

pub struct LayerFolder {
    folder: TempDir,
    remover: Option<Child>,
}

impl LayerFolder {
    pub fn unpack() -> Result<Self> {
        let places =
            [std::path::absolute(std::env::temp_dir())?, "/dev/shm".into(), "/var/tmp".into()];
        let private = |place: &PathBuf| {
            let permissions = Permissions::from_mode(0o700);
            tempfile::Builder::new()
                .prefix("clprobe-")
                .permissions(permissions)
                .tempdir_in(place)
                .ok()
        };
        let folder = places.iter().filter(|place| can_hold_a_library(place)).find_map(private);
        let folder = folder
            .context("found no folder for the layer: set TMPDIR to one that allows programs")?;
        let unpacked = Self { remover: start_remover(folder.path()), folder };
        unpacked.write(&unpacked.layer(), LAYER)?;
        Ok(unpacked)
    }

    pub fn write_plan(&self, plan: &Plan) -> Result<()> {
        self.write(&self.folder.path().join(PLAN_FILE), plan.to_string().as_bytes())
    }

    fn write(&self, file: &Path, bytes: &[u8]) -> Result<()> {
        fs::write(file, bytes)
            .with_context(|| format!("cannot unpack the layer to {}", self.folder.path().display()))
    }

    pub fn layer(&self) -> PathBuf {
        self.folder.path().join("libclprobe_layer.so")
    }

    /// The user's lists of layers and of drivers, each with the layer at its end.
    pub fn variables(&self) -> [(&'static str, OsString); 2] {
        [LAYERS_VARIABLE, DRIVERS_VARIABLE].map(|name| {
            let entries: Vec<_> = variable(name).into_iter().chain([self.layer().into()]).collect();
            (name, entries.join(":".as_ref()))
        })
    }

    pub fn has_note(&self, note: &str) -> bool {
        self.folder.path().join(note).exists()
    }

    /// The details of the notes of one kind.
    pub fn notes(&self, note: &str) -> BTreeSet<String> {
        let detail = |file: PathBuf| Some(file.file_name()?.to_str()?.strip_prefix(note)?.into());
        self.files().filter_map(detail).collect()
    }

    pub fn segment_files(&self) -> impl Iterator<Item = PathBuf> {
        self.files().filter(|file| file.extension().is_some_and(|end| end == SEGMENT_EXTENSION))
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(self.folder.path()).into_iter().flatten().flatten().map(|entry| entry.path())
    }
}

impl Drop for LayerFolder {
    fn drop(&mut self) {
        if let Some(remover) = &mut self.remover {
            let _ = remover.kill().and_then(|()| remover.wait());
        }
    }
}

/// A loader's lists are split at colons, and a hardened `/tmp` runs no code.
fn can_hold_a_library(folder: &Path) -> bool {
    let name = folder.as_os_str().as_bytes();
    let Ok(c_name) = CString::new(name) else { return false };
    // SAFETY: the name is a C string, and zeros are a valid `statvfs`.
    let allows_code = unsafe {
        let mut facts = std::mem::zeroed();
        libc::statvfs(c_name.as_ptr(), &mut facts) == 0 && facts.f_flag & libc::ST_NOEXEC == 0
    };
    allows_code && !name.contains(&b':')
}

/// Removes the folder if this process is killed, which closes the pipe.
fn start_remover(folder: &Path) -> Option<Child> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"read -r _; rm -rf -- "$0""#]).arg(folder).process_group(0);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}
