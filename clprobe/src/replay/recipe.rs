//! What a replay builds: the captured code, with the user's changes.

use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result, ensure};
use cl_runtime::Program;
use cl_source::options::{BuildOptions, Group};
use serde::{Deserialize, Serialize};

use crate::capture::{Capture, Code, Manifest, Unit};
use crate::source_file::SourceFile;

/// Stands for the captured options among the user's.
pub const CAPTURED: &str = "{captured}";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Recipe {
    /// The kernel is in the first source.
    Source { sources: Vec<Source>, link_options: Option<String> },
    /// IL, or else a binary for one device.
    Compiled { file: PathBuf, options: String, is_il: bool },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub text: String,
    pub options: String,
    /// The options for a driver that does not take the captured ones of another vendor.
    pub standard_options: String,
    /// The folder in which the source is built.
    pub folder: PathBuf,
}

impl Source {
    /// The name that the source's first line gives it.
    pub fn name(&self) -> &str {
        self.text.lines().next().and_then(|line| line.split('"').nth(1)).unwrap_or_default()
    }

    /// The text as its file has it, without that first line.
    pub fn own_text(&self) -> &str {
        self.text.split_once('\n').map_or("", |(_, rest)| rest)
    }
}

#[derive(Default)]
pub struct Changes<'a> {
    pub source: Option<&'a Path>,
    pub options: Option<&'a str>,
    /// Oclgrind would quote the wrong line of a source that begins with its file's name.
    pub is_for_oclgrind: bool,
}

impl Recipe {
    /// The code that the program ran, even if the capture's files have been edited since.
    pub fn as_captured(capture: &Capture) -> Result<Self> {
        let Manifest { code, original, .. } = &capture.manifest;
        // The original has another file's name, so a driver's cache would not know it from the unedited code.
        Self::of(
            original.as_ref().filter(|_| capture.is_edited()).unwrap_or(code),
            capture.folder(),
            &capture.manifest.kernel,
            &Changes::default(),
        )
    }

    pub fn new(capture: &Capture, changes: &Changes<'_>) -> Result<Self> {
        Self::of(&capture.manifest.code, capture.folder(), &capture.manifest.kernel, changes)
    }

    /// Whether this is code for one device alone.
    pub fn is_binary(&self) -> bool {
        matches!(self, Self::Compiled { is_il: false, .. })
    }

    pub fn sources_mut(&mut self) -> impl Iterator<Item = &mut Source> {
        match self {
            Self::Source { sources, .. } => sources.iter_mut(),
            Self::Compiled { .. } => Default::default(),
        }
    }

    /// The code's files are in `folder`.
    pub fn of(code: &Code, folder: &Path, kernel: &str, changes: &Changes<'_>) -> Result<Self> {
        let (units, link_options) = match code {
            Code::Source { units, link_options } => (units, link_options.clone()),
            Code::Il { module: saved, options } | Code::Binary { binary: saved, options } => {
                let Some(file) = changes.source else {
                    let (file, is_il) = (folder.join(&saved.file), matches!(code, Code::Il { .. }));
                    let options = changes.without_front_end(options)?;
                    return Ok(Self::Compiled { file, options, is_il });
                };
                let source = changes.source(&SourceFile::read(file)?, options, Vec::new(), None)?;
                return Ok(Self::Source { sources: vec![source], link_options: None });
            }
        };
        let read = |unit: &'_ Unit| SourceFile::read(&folder.join(&unit.file));
        let mut units =
            units.iter().map(|unit| Ok((read(unit)?, unit))).collect::<Result<Vec<_>>>()?;
        let is_gap = |it: char| !it.is_alphanumeric() && it != '_';
        let has_kernel =
            |(file, _): &(SourceFile, _)| file.text.split(is_gap).any(|it| it == kernel);
        let holders = units.iter().filter(|unit| has_kernel(unit)).count();
        units.sort_by_key(|unit| !has_kernel(unit));
        if let Some(file) = changes.source {
            ensure!(
                units.len() == 1 || holders == 1,
                "{holders} of the capture's sources name {kernel}, so --source is ambiguous: edit a copy of the capture"
            );
            units[0].0 = SourceFile::read(file)?;
        }
        let sources = units.iter().map(|(file, unit)| {
            let existing = |name| Some(folder.join(name)).filter(|folder| folder.is_dir());
            let include = unit.include.iter().filter_map(existing).collect();
            let current = unit.current_folder.as_ref().and_then(existing);
            changes.source(file, &unit.options, include, current)
        });
        Ok(Self::Source { sources: sources.collect::<Result<_>>()?, link_options })
    }

    /// This recipe without the captured options that are one vendor's own, if it has any.
    pub fn with_standard_options(&self) -> Option<Self> {
        let Self::Source { mut sources, link_options } = self.clone() else { return None };
        sources.iter().find(|it| it.options != it.standard_options)?;
        sources.iter_mut().for_each(|it| it.options.clone_from(&it.standard_options));
        Some(Self::Source { sources, link_options })
    }

    /// This recipe, with the option that makes NVIDIA's compiler keep source lines for its tools.
    pub fn with_line_info(&self) -> Option<Self> {
        let Self::Source { mut sources, link_options } = self.clone() else { return None };
        sources.iter_mut().for_each(|source| source.options.insert_str(0, "-nv-line-info "));
        Some(Self::Source { sources, link_options })
    }
}

fn those_of(options: &str, is_kept: impl Fn(&Group<'_>) -> bool) -> Result<String> {
    Ok(BuildOptions::parse(options)?
        .groups()
        .iter()
        .filter(|it| is_kept(it))
        .map(Group::written)
        .collect())
}

impl Changes<'_> {
    fn options(&self, captured: &str) -> String {
        self.options.map_or(captured.to_owned(), |own| own.replace(CAPTURED, captured))
    }

    /// Code that is past the preprocessor takes none of its options.
    fn without_front_end(&self, captured: &str) -> Result<String> {
        Ok(self.options(&those_of(captured, |it| !it.is_for_preprocessor())?))
    }

    /// Headers are looked for beside the user's file, in the user's `-I`, and then among the captured.
    fn source(
        &self,
        file: &SourceFile,
        captured: &str,
        include: Vec<PathBuf>,
        current: Option<PathBuf>,
    ) -> Result<Source> {
        let options = self.options(captured);
        let given = BuildOptions::parse(&options)?;
        let beside = Path::new(".").join(file.path.parent().unwrap_or(Path::new("")));
        let first = (self.source == Some(&file.path)).then_some(&beside);
        let folder = absolute(first.or(current.as_ref()).unwrap_or(&beside))?;
        let named = given.include_folders().map(|folder| Path::new(".").join(folder));
        // The current folder comes last too, for drivers that do not look there by themselves.
        let folders =
            first.cloned().into_iter().chain(named).chain(include).chain(current).map(absolute);
        let folders = folders.collect::<Result<Vec<_>, _>>().context("cannot look for headers")?;
        // In optimised code, Oclgrind takes each vector that is built from parts for uninitialised.
        let mut options = if self.is_for_oclgrind { "-cl-opt-disable " } else { "" }.to_owned();
        for folder in &folders {
            options += &(Program::include_option(folder)? + " ");
        }
        let standard = self.options(&those_of(captured, |it| it.is_standard())?);
        let standard_options = options.clone() + &BuildOptions::parse(&standard)?.without_folders();
        options += &given.without_folders();
        // Tools that show the source open it by this name, from another folder.
        let text = if self.is_for_oclgrind {
            file.text.clone()
        } else {
            file.text_as(&absolute(&file.path)?)
        };
        Ok(Source { text, options, standard_options, folder })
    }
}
