//! Reads a file within a size limit.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result};

/// Reads a text file or a pipe. A byte-order mark decides between UTF-8 and UTF-16.
///
/// # Errors
/// [`Error::File`] if the file cannot be read, or is larger than `max_mib` MiB.
pub fn read_text(path: &Path, max_mib: u64) -> Result<String> {
    let bytes = match String::from_utf8(read_bytes(path, max_mib)?) {
        Ok(text) if !text.starts_with('\u{feff}') => return Ok(text),
        Ok(marked) => marked.into_bytes(),
        Err(other) => other.into_bytes(),
    };
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Reads a file or a pipe.
///
/// # Errors
/// [`Error::File`] if the file cannot be read, or is larger than `max_mib` MiB.
pub fn read_bytes(path: &Path, max_mib: u64) -> Result<Vec<u8>> {
    let (mut bytes, limit) = (Vec::new(), max_mib.saturating_mul(1 << 20));
    let too_large = || Error::file(path, format_args!("it is over the limit of {max_mib} MiB"));
    let unreadable = |error| Error::file(path, format_args!("cannot read it: {error}"));
    let file = File::open(path).map_err(unreadable)?;
    let length = file.metadata().map_err(unreadable)?.len();
    if length > limit {
        return Err(too_large());
    }
    // If this fails, so does the read, which then says why.
    let _ = bytes.try_reserve_exact(length as usize);
    // A pipe has no length, so the read itself needs a limit too.
    if file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(unreadable)? as u64
        > limit
    {
        return Err(too_large());
    }
    Ok(bytes)
}
