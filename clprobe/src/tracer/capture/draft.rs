//! Makes a manifest of what the layer has left.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use cl_source::options::BuildOptions;
use clprobe_layer::protocol::capture::{BINARY_FILE, IL_FILE, Moment, Wanted};
use serde::Deserialize;

use super::sources::Sources;
use crate::capture::{Argument, Block, Code, FORMAT, Inside, Manifest, Sealed, hash_of};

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
    /// Whether there are variables at program scope. Intel counts constant tables too.
    has_variables: bool,
}

#[derive(Deserialize)]
struct DraftCode {
    kind: Kind,
    /// The ids of the sources that the program was made of, if it was made of any.
    units: Vec<u64>,
    /// The options of the build's last step.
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
    /// What the capture lacks.
    pub fn warnings(&self) -> impl Iterator<Item = &'static str> {
        let DraftCode { kind, units, options, is_linked } = &self.code;
        let is_old_c = !units.is_empty()
            && !is_linked
            && !["=CL2", "=CL3", "=CLC"].iter().any(|it| options.contains(it));
        [
            (*kind == Kind::Binary && !units.is_empty())
                .then_some("a macro or an option names one of the source's headers, so the device's binary is saved instead"),
            (self.has_variables && !is_old_c)
                .then_some("the program has global variables, which cannot be captured: if kernels write them, a replay differs"),
        ]
        .into_iter()
        .flatten()
    }

    /// Completes `folder`, which has the layer's files, but for the manifest itself.
    pub fn finish(
        self,
        wanted: &Wanted,
        has_ended: bool,
        sources: &Sources,
        folder: &Path,
    ) -> Result<Manifest> {
        let blocks = (0..self.blocks).map(|index| block(folder, index, has_ended));
        let manifest = Manifest {
            format: FORMAT,
            kernel: wanted.kernel.clone(),
            launch: wanted.launch,
            device: self.device,
            driver: self.driver,
            code: self.code.finish(sources, folder)?,
            global: self.global,
            local: self.local,
            offset: self.offset,
            arguments: self.arguments,
            memory: blocks.collect::<Result<_>>()?,
        };
        manifest.check().map(|()| manifest)
    }
}

impl DraftCode {
    fn finish(self, sources: &Sources, folder: &Path) -> Result<Code> {
        let options = portable(&self.options);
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

/// The options without those that name files, and without `-cl-kernel-arg-info`, which a replay
/// adds itself where the driver takes it.
fn portable(options: &str) -> String {
    let (mut kept, mut is_kept) = (String::new(), true);
    for word in BuildOptions::parse(options).unwrap_or_default().words {
        // A value goes with the option before it.
        if word.is_folder || word.text.starts_with(['-', '@']) {
            is_kept = word.is_self_contained() && word.text != "-cl-kernel-arg-info";
        }
        kept += if is_kept { word.written } else { "" };
    }
    kept.trim_end().to_owned()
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
