//! The code of the program's launches, which is saved once however often it is launched.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow, ensure};
use clprobe_layer::protocol::capture::{Moment, Wanted};

use super::ticket::{Copied, Origin};
use crate::capture::{Block, Capture, Code, Manifest, Sealed};
use crate::tracer::capture::{Sources, has_global_variables};

pub struct Codes<'a> {
    sources: &'a Mutex<Sources>,
    folder: PathBuf,
    saved: HashMap<Key, Saved>,
}

/// The sources and options of a program, and the file of its IL or binary.
type Key = ((Vec<usize>, String), Option<PathBuf>);

#[derive(Clone)]
struct Saved {
    id: u64,
    code: Code,
    has_global_variables: bool,
}

/// A launch as a capture that has its code, and none of its memory.
pub struct Prepared {
    /// Launches of the same code have the same number.
    pub code: u64,
    pub capture: Capture,
}

impl<'a> Codes<'a> {
    pub(super) fn new(sources: &'a Mutex<Sources>, folder: PathBuf) -> Self {
        Self { sources, folder, saved: HashMap::new() }
    }

    fn sources(&self) -> MutexGuard<'a, Sources> {
        self.sources.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn prepare(&mut self, origin: &Origin, copied: &Copied) -> Result<Prepared> {
        let key = (copied.draft.code_key(&self.sources()), copied.code_file.clone());
        let known = self.saved.get(&key).cloned();
        let id = known.as_ref().map_or(self.saved.len() as u64, |it| it.id);
        let folder = self.folder.join(id.to_string());
        let code = match &known {
            Some(known) => known.code.clone(),
            None => {
                fs::create_dir_all(&folder)?;
                copy_code_file(copied, &folder)?;
                copied.draft.save_code(&self.sources(), &folder)?
            }
        };
        let block = |(index, bytes): (usize, usize)| {
            let file =
                Moment::Before.file_of(index).try_into().map_err(|it: String| anyhow!(it))?;
            Ok(Block { before: Sealed { file, bytes, blake3: String::new() }, after: None })
        };
        let memory = copied
            .blocks
            .iter()
            .map(|it| it.bytes)
            .enumerate()
            .map(block)
            .collect::<Result<_>>()?;
        let capture = Capture::unfinished(
            &folder,
            copied.draft.manifest(&wanted(origin), code.clone(), memory)?,
        );
        let saved = || Saved { id, code, has_global_variables: has_global_variables(&capture) };
        ensure!(
            !self.saved.entry(key).or_insert_with(saved).has_global_variables,
            "its program has global variables, whose values cannot be copied"
        );
        Ok(Prepared { code: id, capture })
    }

    /// Fills an empty folder with a whole capture of the launch, but for the file of its manifest.
    /// `results` gives the file that has a block after the launch.
    pub fn capture(
        &self,
        origin: &Origin,
        copied: &Copied,
        results: impl Fn(usize) -> PathBuf,
        folder: &Path,
    ) -> Result<Manifest> {
        copy_code_file(copied, folder)?;
        for (index, block) in copied.blocks.iter().enumerate() {
            fs::copy(&block.before.file, folder.join(Moment::Before.file_of(index)))?;
            fs::copy(results(index), folder.join(Moment::After.file_of(index)))?;
        }
        copied.draft.clone().finish(&wanted(origin), true, &self.sources(), folder)
    }
}

fn wanted(origin: &Origin) -> Wanted {
    Wanted { kernel: origin.kernel.clone(), launch: origin.number }
}

fn copy_code_file(copied: &Copied, folder: &Path) -> std::io::Result<()> {
    copied
        .code_file
        .iter()
        .try_for_each(|file| fs::copy(file, folder.join(copied.draft.code_file())).map(drop))
}
