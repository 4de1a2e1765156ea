//! Tells which source an edited file stands for, where several have a kernel of one name.
//!
//! pyopencl, tinygrad and CLBlast generate many such sources, as for a sum and a maximum. One may be built only
//! after another has run, so the run alone cannot tell in time. The capture that the file came from can.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use regex_lite::Regex;

use crate::capture::Capture;
use crate::replay::Recipe;
use crate::source_file::SourceFile;

const ADVICE: &str = "Capture the launch that you mean, and put the file into that folder";

pub struct Namesakes<'a> {
    file: &'a SourceFile,
    captured: Vec<Captured>,
    /// For each kernel, the sources that it has been launched from.
    launched: BTreeMap<String, Vec<String>>,
    /// Each kernel that has been replaced, with its source.
    replaced: Vec<(String, String)>,
}

/// A capture near the file.
struct Captured {
    folder: PathBuf,
    kernel: String,
    source: String,
    has_the_file: bool,
}

/// How well the file suits a source. The least is the best, and an earlier field counts for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Misfit {
    is_outside_its_capture: bool,
    differing_lines: usize,
    lacks_capture: bool,
}

impl<'a> Namesakes<'a> {
    /// Reads the captures that the file may have come from: the one that has it, and those in its folder and in
    /// the current one.
    pub fn of(file: &'a SourceFile) -> Self {
        let (current, own) = (Path::new("."), file.path.parent().unwrap_or(Path::new("")));
        let own = current.join(own);
        let entries = [&own, current].into_iter().flat_map(fs::read_dir).flatten().flatten();
        let near = entries.filter_map(|entry| Captured::read(&entry.path(), false));
        let captured = Captured::read(&own, true).into_iter().chain(near).collect();
        Self { file, captured, launched: BTreeMap::new(), replaced: Vec::new() }
    }

    /// Fails if the file suits another source of this kernel at least as well. `built` has every source of the
    /// run so far.
    pub fn check_source(
        &mut self,
        kernel: &str,
        source: &str,
        built: impl Iterator<Item = String>,
    ) -> Result<()> {
        self.launched.entry(kernel.to_owned()).or_default().push(source.to_owned());
        let (is_rival, definition) = (self.rivals_of(source), definition_of(kernel)?);
        let mut captured = self
            .captured
            .iter()
            .filter(|it| it.kernel == kernel || definition.is_match(&it.source));
        if let Some(Captured { folder, .. }) = captured.find(|it| is_rival(&it.source)) {
            bail!(
                "the file is taken for an edit of another source, that of {}. {ADVICE}",
                folder.display()
            );
        }
        let mut built = built.filter(|it| definition.is_match(it));
        ensure!(
            !self.launched[kernel].iter().any(|it| is_rival(it)) && !built.any(|it| is_rival(&it)),
            "the file is at least as close to another source that has a kernel of this name. {ADVICE}"
        );
        Ok(())
    }

    pub fn note_replacement(&mut self, kernel: &str, source: &str) {
        self.replaced.push((kernel.to_owned(), source.to_owned()));
    }

    /// Fails if a kernel has been replaced in a source that a later one has put in doubt.
    pub fn check_replacements(&self) -> Result<()> {
        for (kernel, source) in &self.replaced {
            let is_rival = self.rivals_of(source);
            ensure!(
                !self.launched[kernel].iter().any(|it| is_rival(it)),
                "do not trust this run: {kernel} was replaced in one source before another appeared that is at least as close to the file. {ADVICE}"
            );
        }
        Ok(())
    }

    /// Tells whether another source suits the file at least as well as this one.
    fn rivals_of(&self, source: &str) -> impl Fn(&str) -> bool {
        let own = self.misfit(source);
        move |other| other != source && self.misfit(other) <= own
    }

    fn misfit(&self, source: &str) -> Misfit {
        let mut captures = self.captured.iter().filter(|it| it.source == source);
        Misfit {
            is_outside_its_capture: !captures.clone().any(|it| it.has_the_file),
            differing_lines: differing_lines(&self.file.text, source),
            lacks_capture: captures.next().is_none(),
        }
    }
}

impl Captured {
    fn read(folder: &Path, has_the_file: bool) -> Option<Self> {
        let capture = Capture::open_code(folder).ok()?;
        let source = Recipe::as_captured(&capture).ok()?.own_text()?.to_owned();
        Some(Self {
            folder: folder.to_owned(),
            kernel: capture.manifest.kernel,
            source,
            has_the_file,
        })
    }
}

/// Matches the plain text of a kernel, also one that our parser misses, as behind a macro of the device.
pub fn definition_of(kernel: &str) -> Result<Regex> {
    Ok(Regex::new(&format!(r"\bvoid\s+{}\s*\(", regex_lite::escape(kernel)))?)
}

/// The number of lines that only one of the two has.
fn differing_lines(one: &str, other: &str) -> usize {
    let mut balances = HashMap::<&str, isize>::new();
    for (text, weight) in [(one, 1), (other, -1)] {
        text.lines().for_each(|line| *balances.entry(line.trim()).or_default() += weight);
    }
    balances.values().map(|it| it.unsigned_abs()).sum()
}
