//! Reading that neither blocks on a pipe nor fills the memory.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// An ordinary file that was read whole.
#[derive(Debug)]
pub struct RegularFile {
    /// The file, still open for reading.
    pub file: File,
    /// The metadata from just before the read.
    pub metadata: Metadata,
    /// The contents.
    pub bytes: Vec<u8>,
}

impl RegularFile {
    /// Reads the file at `path`, without ever blocking on a pipe or a terminal.
    ///
    /// # Errors
    /// Fails if the path cannot be read, is no regular file, has over `max_bytes`, or changes its
    /// length meanwhile.
    pub fn read(path: &Path, max_bytes: u64) -> io::Result<Self> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(
            &mut options,
            libc::O_NONBLOCK | libc::O_NOCTTY,
        );
        let file = options.read(true).open(path)?;
        let (metadata, mut bytes) = (file.metadata()?, Vec::new());
        if !metadata.is_file() || metadata.len() > max_bytes {
            return Err(ErrorKind::InvalidData.into());
        }
        // A file of /proc is longer than it says, and any may grow.
        if (&file).take(metadata.len() + 1).read_to_end(&mut bytes)? as u64 != metadata.len() {
            return Err(ErrorKind::InvalidData.into());
        }
        Ok(Self { file, metadata, bytes })
    }
}
