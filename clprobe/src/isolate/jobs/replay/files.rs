//! Memory on disk, which may be larger than the host's.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use memmap2::Mmap;

use crate::capture::{Capture, Sealed};

/// The name under which a replay through OpenCL leaves the PTX for a replay through CUDA.
pub const PTX_FILE: &str = "kernel.ptx";

pub fn result_file(folder: &Path, block: usize) -> PathBuf {
    folder.join(block.to_string())
}

/// The contents of each of the capture's blocks of memory.
pub struct Contents {
    pub before: Vec<Mmap>,
    pub after: Option<Vec<Mmap>>,
}

impl Contents {
    pub fn open(capture: &Capture) -> Result<Self> {
        let (blocks, open) =
            (capture.manifest.memory.iter(), |it: &Sealed| map(&capture.path(&it.file)));
        let after: Option<Result<_>> =
            blocks.clone().map(|it| it.after.as_ref().map(open)).collect();
        Ok(Self {
            before: blocks.map(|it| open(&it.before)).collect::<Result<_>>()?,
            after: after.transpose()?,
        })
    }
}

pub fn map(file: &Path) -> Result<Mmap> {
    // SAFETY: nothing of ours writes the file now. If another program cuts it, only this worker ends.
    let mapped = File::open(file).and_then(|file| unsafe { Mmap::map(&file) });
    mapped.with_context(|| format!("cannot read {}", file.display()))
}
