//! Memory on disk, which may be larger than the host's.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use memmap2::Mmap;

/// The name under which a replay through OpenCL leaves the PTX for a replay through CUDA.
pub const PTX_FILE: &str = "kernel.ptx";

pub fn result_file(folder: &Path, block: usize) -> PathBuf {
    folder.join(block.to_string())
}

pub fn keep(file: PathBuf, bytes: &[u8]) -> Result<PathBuf> {
    fs::write(&file, bytes).with_context(|| format!("cannot write {}", file.display()))?;
    Ok(file)
}

pub fn map_all(files: &[PathBuf]) -> Result<Vec<Mmap>> {
    files.iter().map(|file| map(file)).collect()
}

pub fn map(file: &Path) -> Result<Mmap> {
    // SAFETY: nothing of ours writes the file now. If another program cuts it, only this worker ends.
    let mapped = File::open(file).and_then(|file| unsafe { Mmap::map(&file) });
    mapped.with_context(|| format!("cannot read {}", file.display()))
}
