//! Makes a manifest of what the layer has left.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use cl_source::options::BuildOptions;
use clprobe_layer::protocol::capture::{BINARY_FILE, IL_FILE, Moment, Wanted};
use serde::Deserialize;

use super::sources::Sources;
use crate::capture::{Argument, Block, Capture, Code, FORMAT, Inside, Manifest, Sealed, hash_of};
use crate::replay::Recipe;

/// The launch as the layer describes it.
#[derive(Clone, Deserialize)]
pub struct Draft {
    pub device: String,
    pub driver: String,
    code: DraftCode,
    global: Vec<usize>,
    local: Option<Vec<usize>>,
    offset: Option<Vec<usize>>,
    arguments: Vec<Argument>,
    blocks: usize,
    /// Whether there are variables at program scope. Intel counts constant tables too.
    has_variables: bool,
}

#[derive(Clone, Deserialize)]
struct DraftCode {
    kind: Kind,
    /// The ids of the sources that the program was made of, if it was made of any.
    units: Vec<u64>,
    /// The options of the build's last step.
    options: String,
    is_linked: bool,
    /// Whether the program was made from binaries.
    is_loaded: bool,
}

#[derive(Clone, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Source,
    Il,
    Binary,
}

impl Draft {
    /// Whether the program was built from a source that a capture cannot hold.
    pub fn has_lost_its_source(&self) -> bool {
        self.code.kind == Kind::Binary && !self.code.units.is_empty()
    }

    /// Whether the program was made from a binary whose source is not known.
    pub fn has_unknown_binary(&self) -> bool {
        self.code.is_loaded && self.code.units.is_empty()
    }

    /// The driver's word, unless the source is of a version of OpenCL C that has no such variables.
    fn may_have_variables(&self) -> bool {
        let DraftCode { units, options, is_linked, .. } = &self.code;
        let is_new_c = ["=CL2", "=CL3", "=CLC"].iter().any(|it| options.contains(it));
        // The options of a loaded binary are not those that its source was compiled with.
        let is_loaded_binary = self.code.is_loaded && self.code.kind == Kind::Binary;
        self.has_variables && (is_new_c || units.is_empty() || *is_linked || is_loaded_binary)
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
        let (memory, code) = (blocks.collect::<Result<_>>()?, self.save_code(sources, folder)?);
        let is_source = self.code.kind == Kind::Source;
        let original =
            is_source.then(|| self.code.save(sources, folder, "original/")).transpose()?;
        let manifest = Manifest { original, ..self.manifest(wanted, code, memory)? };
        let capture = Capture::unfinished(folder, manifest);
        Ok(Manifest { has_global_variables: has_global_variables(&capture), ..capture.manifest })
    }

    /// Saves the sources in `folder`. An IL or a binary must be there already, as [`code_file`](Self::code_file).
    pub fn save_code(&self, sources: &Sources, folder: &Path) -> Result<Code> {
        self.code.save(sources, folder, "")
    }

    pub fn code_file(&self) -> &'static str {
        if self.code.kind == Kind::Il { IL_FILE } else { BINARY_FILE }
    }

    /// Launches of the same sources and options have the same key.
    pub fn code_key(&self, sources: &Sources) -> (Vec<usize>, String) {
        let address = |id: &u64| sources.get(*id).map_or(0, |it| std::ptr::from_ref(it).addr());
        (self.code.units.iter().map(address).collect(), self.code.options.clone())
    }

    pub fn manifest(&self, wanted: &Wanted, code: Code, memory: Vec<Block>) -> Result<Manifest> {
        let Self { device, driver, global, local, offset, arguments, .. } = self.clone();
        let manifest = Manifest {
            format: FORMAT,
            kernel: wanted.kernel.clone(),
            launch: wanted.launch,
            device,
            driver,
            code,
            original: None,
            has_global_variables: self.may_have_variables(),
            global,
            local,
            offset,
            arguments,
            memory,
        };
        manifest.check().map(|()| manifest)
    }
}

/// What the source says, or else what the driver has said.
pub fn has_global_variables(capture: &Capture) -> bool {
    let declared = Recipe::as_captured(capture).ok().and_then(|it| it.has_global_variables());
    declared.unwrap_or(capture.manifest.has_global_variables)
}

impl DraftCode {
    fn save(&self, sources: &Sources, folder: &Path, prefix: &str) -> Result<Code> {
        let options = portable(&self.options);
        Ok(match self.kind {
            Kind::Source => {
                let units = self.units.iter().zip(1..).map(|(id, number)| {
                    let suffix = if number == 1 { String::new() } else { format!("-{number}") };
                    Ok(sources
                        .get(*id)
                        .context("its source was lost")?
                        .save(folder, prefix, &suffix)?)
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
    let options = BuildOptions::parse(options).unwrap_or_default();
    let kept = options.groups().into_iter().filter(|it| !it.may_name_file()).map(|it| it.written());
    let kept = String::from_iter(kept.filter(|it| it.trim_end() != "-cl-kernel-arg-info"));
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
