//! Tells which source an edited file stands for, where several have a kernel of one name.
//!
//! pyopencl, tinygrad and CLBlast generate many such sources, as for a sum and a maximum. One may be built only
//! after another has run, so the run alone cannot tell in time. The capture that the file came from can.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use regex_lite::Regex;

use super::capture::Sources;
use super::origin::Origin;
use crate::capture::Capture;
use crate::source_file::SourceFile;

const ADVICE: &str = "Capture the launch that you mean, and put the file into that folder";

pub struct Namesakes<'a> {
    file: &'a str,
    /// A capture that has the file comes first.
    captured: Vec<Captured>,
    /// For each kernel, the sources that it has been launched from.
    launched: BTreeMap<String, Vec<Origin>>,
    /// Each kernel that has been replaced, with its source.
    replaced: Vec<(String, Origin)>,
}

/// A capture near the file.
struct Captured {
    capture: Capture,
    origin: Origin,
    has_the_file: bool,
}

/// How well the file suits a source. An earlier field counts for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    is_inside_its_capture: bool,
    has_capture: bool,
    shared_lines: usize,
}

impl<'a> Namesakes<'a> {
    /// Reads the captures that the file may have come from: its folder, the current one, and those in the two.
    pub fn of(file: &'a SourceFile) -> Self {
        let current = Path::new(".");
        let own = current.join(file.path.parent().unwrap_or(current));
        let entries = [&own, current].into_iter().flat_map(fs::read_dir).flatten().flatten();
        let near = entries.map(|it| it.path()).filter(|it| it.is_dir()).chain([current.into()]);
        let near = near.filter_map(|folder| Captured::read(&folder, false));
        let captured = Captured::read(&own, true).into_iter().chain(near).collect();
        Self { file: &file.text, captured, launched: BTreeMap::new(), replaced: Vec::new() }
    }

    pub fn capture_of(&self, origin: &Origin) -> Option<&Capture> {
        self.captured_as(origin).map(|it| &it.capture)
    }

    pub fn note_launch(&mut self, kernel: &str, origin: &Origin) {
        self.launched.entry(kernel.to_owned()).or_default().push(origin.clone());
    }

    pub fn note_replacement(&mut self, kernel: &str, origin: Origin) {
        self.replaced.push((kernel.to_owned(), origin));
    }

    /// Fails if the file suits another source of this kernel at least as well.
    pub fn check(&self, kernel: &str, origin: &Origin, built: &Sources) -> Result<()> {
        let (fit, definition) = (self.fit(origin), definition_of(kernel)?);
        let is_rival =
            |other: &Origin| !other.is_alike(origin, self.file) && self.fit(other) >= fit;
        let has_kernel =
            |it: &&Captured| it.capture.manifest.kernel == kernel || it.origin.has(&definition);
        if let Some(rival) = self.captured.iter().filter(has_kernel).find(|it| is_rival(&it.origin))
        {
            let folder = rival.capture.folder().display();
            bail!(
                "the file is taken for an edit of {folder}, which has another source, header or define. {ADVICE}"
            );
        }
        let launched = self.launched.get(kernel).into_iter().flatten().cloned();
        let mut others = launched.chain(built.origins().filter(|it| it.has(&definition)));
        ensure!(
            !others.any(|it| is_rival(&it)),
            "the file is at least as close to another source that has a kernel of this name. {ADVICE}"
        );
        Ok(())
    }

    /// Fails if a later source has put a replacement in doubt.
    pub fn check_replacements(&self, built: &Sources) -> Result<()> {
        self.replaced.iter().try_for_each(|(kernel, origin)| {
            self.check(kernel, origin, built).with_context(|| {
                format!("do not trust this run, since {kernel} may have been replaced in the wrong source")
            })
        })
    }

    fn captured_as(&self, origin: &Origin) -> Option<&Captured> {
        self.captured.iter().find(|it| it.origin.is_alike(origin, self.file))
    }

    fn fit(&self, origin: &Origin) -> Fit {
        let captured = self.captured_as(origin);
        Fit {
            is_inside_its_capture: captured.is_some_and(|it| it.has_the_file),
            has_capture: captured.is_some(),
            shared_lines: origin.lines_shared_with(self.file),
        }
    }
}

impl Captured {
    /// `None` unless the folder is a capture of one source.
    fn read(folder: &Path, has_the_file: bool) -> Option<Self> {
        let capture = Capture::open_code(folder).ok()?;
        let [unit] = capture.manifest.original.as_ref().unwrap_or(&capture.manifest.code).units()
        else {
            return None;
        };
        let origin = Origin::saved(unit, capture.folder()).ok()?;
        Some(Self { capture, origin, has_the_file })
    }
}

/// Matches the plain text of a kernel, also one that our parser misses, as behind a macro of the device.
pub fn definition_of(kernel: &str) -> Result<Regex> {
    let name = regex_lite::escape(kernel);
    Ok(Regex::new(&format!(r"(?i:kernel)[^;{{}}]*\bvoid\s+{name}\s*\("))?)
}
