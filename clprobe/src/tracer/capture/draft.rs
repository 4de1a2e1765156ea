//! Makes a manifest of what the layer has left.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use cl_runtime::__tool::{Word, split_options};
use serde::Deserialize;

use super::sources::Sources;
use crate::capture::{Argument, Block, Code, FORMAT, Inside, Manifest, Sealed, hash_of};
use crate::tracer::protocol::capture::{BINARY_FILE, IL_FILE, Moment, Wanted};

/// The launch as the layer describes it.
#[derive(Deserialize)]
pub struct Draft {
    device: String,
    driver: String,
    code: DraftCode,
    global: Vec<usize>,
    local: Option<Vec<usize>>,
    offset: Option<Vec<usize>>,
    arguments: Vec<Argument>,
    blocks: usize,
}

#[derive(Deserialize)]
struct DraftCode {
    kind: Kind,
    /// The sources that it was made of, if it was.
    units: Vec<u64>,
    /// Those of the last step.
    options: String,
    is_linked: bool,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Source,
    Il,
    Binary,
}

impl Draft {
    /// Whether the program was built from a source that is not in the capture.
    pub fn lacks_source(&self) -> bool {
        self.code.kind == Kind::Binary && !self.code.units.is_empty()
    }

    /// Completes `folder`, which has the layer's files, but for the manifest itself.
    pub fn finish(
        self,
        wanted: &Wanted,
        has_ended: bool,
        sources: &Sources,
        folder: &Path,
    ) -> Result<Manifest> {
        let Self { device, driver, code, global, local, offset, arguments, blocks } = self;
        let (kernel, launch) = (wanted.kernel.clone(), wanted.launch);
        let code = code.finish(sources, folder)?;
        let memory =
            (0..blocks).map(|index| block(folder, index, has_ended)).collect::<Result<_>>()?;
        let format = FORMAT;
        let manifest = Manifest {
            format,
            kernel,
            launch,
            device,
            driver,
            code,
            global,
            local,
            offset,
            arguments,
            memory,
        };
        manifest.check().map(|()| manifest)
    }
}

impl DraftCode {
    fn finish(self, sources: &Sources, folder: &Path) -> Result<Code> {
        // The others are for the front end, which has done its work. A replay asks for argument info
        // itself, where the linker takes that option.
        let is_kept =
            |word: &&Word<'_>| word.text.starts_with("-cl-") && word.text != "-cl-kernel-arg-info";
        let words = split_options(&self.options).unwrap_or_default();
        let kept = words.iter().filter(is_kept).map(|word| word.written);
        let options = String::from_iter(kept).trim_end().to_owned();
        Ok(match self.kind {
            Kind::Source => {
                let units = self.units.iter().zip(1..).map(|(id, number)| {
                    let suffix = if number == 1 { String::new() } else { format!("-{number}") };
                    Ok(sources.get(*id).context("its source was lost")?.save(folder, &suffix)?)
                });
                let link_options = self.is_linked.then_some(options);
                Code::Source { units: units.collect::<Result<_>>()?, link_options }
            }
            Kind::Il => Code::Il { module: seal(folder, IL_FILE)?, options },
            Kind::Binary => {
                let options = if self.is_linked { String::new() } else { options };
                Code::Binary { binary: seal(folder, BINARY_FILE)?, options }
            }
        })
    }
}

/// Memory that the launch has left as it was is saved once.
fn block(folder: &Path, index: usize, has_ended: bool) -> Result<Block> {
    let (before, name) =
        (seal(folder, &Moment::Before.file_of(index))?, Moment::After.file_of(index));
    match has_ended.then(|| seal(folder, &name)).transpose()? {
        Some(after) if after.blake3 != before.blake3 => Ok(Block { before, after: Some(after) }),
        same => {
            fs::remove_file(folder.join(name))?;
            Ok(Block { after: same.map(|_| before.clone()), before })
        }
    }
}

fn seal(folder: &Path, name: &str) -> Result<Sealed> {
    let (path, file) =
        (folder.join(name), Inside::try_from(name.to_owned()).map_err(|it| anyhow!(it))?);
    let bytes = path.metadata()?.len().try_into()?;
    Ok(Sealed { file, bytes, blake3: hash_of(&path)? })
}
