//! Tells which source an edited file stands for, where several have a kernel of one name.
//!
//! pyopencl, tinygrad and CLBlast generate many such sources, as for a sum and a maximum. One may be built only
//! after another has run, so the run alone cannot tell in time. The capture that the file came from can.

use std::collections::{BTreeMap, BTreeSet};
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
    /// The capture whose folder has the file.
    home: Option<Captured>,
    nearby: Vec<Captured>,
    /// For each kernel, the sources that it has been launched from.
    launched: BTreeMap<String, Vec<Origin>>,
    /// Each kernel that has been replaced, with its source.
    replaced: Vec<(String, Origin)>,
}

struct Captured {
    capture: Capture,
    origin: Origin,
}

impl<'a> Namesakes<'a> {
    /// Reads the captures that the file may have come from: its folder, the current one, and those in the two.
    pub fn of(file: &'a SourceFile) -> Self {
        let current = Path::new(".");
        let own = current.join(file.path.parent().unwrap_or(current));
        // The file is often in the current folder, whose captures are then read once.
        let places = BTreeSet::from([&*own, current]);
        let entries = places.into_iter().flat_map(fs::read_dir).flatten().flatten();
        let folders = entries.map(|it| it.path()).filter(|it| it.is_dir()).chain([current.into()]);
        Self {
            file: &file.text,
            home: Captured::read(&own),
            nearby: folders.filter_map(|folder| Captured::read(&folder)).collect(),
            launched: BTreeMap::new(),
            replaced: Vec::new(),
        }
    }

    /// The capture that has the file, if it is of this source.
    pub fn home_of(&self, origin: &Origin) -> Option<&Capture> {
        self.home.as_ref().filter(|it| it.origin.is_same(origin)).map(|it| &it.capture)
    }

    pub fn note_launch(&mut self, kernel: &str, origin: &Origin) {
        self.launched.entry(kernel.to_owned()).or_default().push(origin.clone());
    }

    pub fn note_replacement(&mut self, kernel: &str, origin: Origin) {
        self.replaced.push((kernel.to_owned(), origin));
    }

    /// Fails if the file may stand for another source of this kernel.
    pub fn check(&self, kernel: &str, origin: &Origin, built: &Sources) -> Result<()> {
        if self.home_of(origin).is_some() {
            return Ok(());
        }
        let definition = definition_of(kernel)?;
        let is_rival =
            |other: &Origin| !other.is_alike(origin, self.file) && !self.prefers(origin, other);
        let mut captured =
            self.home.iter().chain(self.nearby.iter().filter(|it| is_rival(&it.origin)));
        let has_kernel =
            |it: &&Captured| it.capture.manifest.kernel == kernel || it.origin.has(&definition);
        if let Some(Captured { capture, .. }) = captured.find(has_kernel) {
            let folder = capture.folder().display();
            bail!(
                "the file may be an edit of {folder}, which has another source, header or define. {ADVICE}"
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

    /// A capture and the shared lines each speak for a source, and each can mislead: the capture may be an old one, and a
    /// line may be shared by chance. So neither may speak for the other source.
    fn prefers(&self, one: &Origin, other: &Origin) -> bool {
        let [one, other] = [one, other].map(|origin| {
            let is_captured = self.nearby.iter().any(|it| it.origin.is_alike(origin, self.file));
            (is_captured, origin.lines_shared_with(self.file))
        });
        one.0 >= other.0 && one.1 >= other.1 && one != other
    }
}

impl Captured {
    /// `None` unless the folder is a capture of one source.
    fn read(folder: &Path) -> Option<Self> {
        let capture = Capture::open_code(folder).ok()?;
        let [unit] = capture.manifest.original.as_ref().unwrap_or(&capture.manifest.code).units()
        else {
            return None;
        };
        let origin = Origin::saved(unit, capture.folder()).ok()?;
        Some(Self { capture, origin })
    }
}

/// Matches the plain text of a kernel, also one that our parser misses, as behind a macro of the device.
pub fn definition_of(kernel: &str) -> Result<Regex> {
    let name = regex_lite::escape(kernel);
    Ok(Regex::new(&format!(r"(?i:kernel)[^;{{}}]*\bvoid\s+{name}\s*\("))?)
}
