//! A folder for this user alone, which is removed however the tool ends.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

pub struct PrivateFolder {
    folder: TempDir,
    remover: Option<Child>,
}

impl PrivateFolder {
    pub fn new(place: &Path, prefix: &str) -> io::Result<Self> {
        let permissions = Permissions::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix(prefix).permissions(permissions).tempdir_in(place)?;
        Ok(Self { remover: start_remover(folder.path()), folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for PrivateFolder {
    fn drop(&mut self) {
        if let Some(remover) = &mut self.remover {
            let _ = remover.kill().and_then(|()| remover.wait());
        }
    }
}

/// Removes the folder if this process is killed, which closes the pipe.
fn start_remover(folder: &Path) -> Option<Child> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"read -r _; rm -rf -- "$0""#]).arg(folder).process_group(0);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}
