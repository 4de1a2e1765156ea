//! A folder for this user alone, which on Unix is removed however the tool ends.

use std::io;
use std::path::Path;
use std::process::Child;

use tempfile::TempDir;

pub struct PrivateFolder {
    folder: TempDir,
    remover: Option<Child>,
}

impl PrivateFolder {
    pub fn new(place: &Path, prefix: &str) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(prefix).tempdir_in(place)?;
        Ok(Self { remover: start_remover(folder.path()), folder })
    }

    /// A folder among the system's temporary files. Its path is absolute.
    pub fn temporary() -> io::Result<Self> {
        Self::new(&std::env::temp_dir(), "clprobe-")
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
#[cfg(unix)]
fn start_remover(folder: &Path) -> Option<Child> {
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"read -r _; rm -rf -- "$0""#]).arg(folder).process_group(0);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}

#[cfg(not(unix))]
fn start_remover(_: &Path) -> Option<Child> {
    None
}
