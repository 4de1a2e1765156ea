//! One side of a comparison of profiles: the rows of each of its runs.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cl_profile::{CommandKind, CommandStats, Variant};
use cl_runtime::Profile;

use super::faults::Faults;
use super::overview::Overview;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct RowKey {
    pub scope: String,
    pub name: String,
    pub kind: CommandKind,
    /// Empty when each run has one device, which need not be the same.
    pub device: String,
}

/// The same commands, in each run that has them. The key is the run's number.
#[derive(Clone, Default)]
pub struct Series(pub BTreeMap<usize, CommandStats>);

#[derive(Default)]
pub struct Runs {
    pub faults: Faults,
    pub overview: Overview,
    pub typical: Typical,
    rows: Vec<Vec<CommandStats>>,
}

/// The number of a side's runs, and the device time of them all.
#[derive(Clone, Copy)]
pub struct Total {
    pub runs: usize,
    pub seconds: f64,
}

/// Finds the run that a page shows for a side: that of the median wall time, or else device time.
#[derive(Default)]
pub struct Typical {
    runs: Vec<((Duration, Duration), PathBuf)>,
    /// A single file may be a pipe, which cannot be read again.
    only: Option<Profile>,
}

impl Typical {
    /// Opens the typical run, and gives it with its title.
    pub fn open(mut self) -> Result<(String, Profile)> {
        self.runs.sort();
        let count = self.runs.len();
        let (_, file) = self.runs.get(count / 2).context("there is no run")?;
        let among = if count > 1 { format!(", the median of {count} runs") } else { String::new() };
        let profile = self.only.map_or_else(|| Profile::open(file), Ok)?;
        Ok((format!("{}{among}", file.display()), profile))
    }
}

impl Runs {
    /// Adds a run. `is_shown` says that the page will need one whole profile of this side.
    pub fn with(mut self, file: &Path, run: Profile, is_shown: bool) -> Self {
        self.faults.add(&run);
        self.overview.add(&run);
        self.typical.only = (is_shown && self.rows.is_empty()).then(|| run.clone());
        self.typical.runs.push(((run.wall, run.device_time()), file.to_owned()));
        self.rows.push(run.commands);
        self
    }

    /// Opens a profile, or each `.json` file of a folder.
    pub fn open(path: &Path, is_shown: bool) -> Result<Self> {
        if !path.is_dir() {
            return Ok(Self::default().with(path, Profile::open(path)?, is_shown));
        }
        let entries =
            fs::read_dir(path).and_then(|entries| entries.map(|it| Ok(it?.path())).collect());
        let mut files: Vec<PathBuf> =
            entries.with_context(|| format!("cannot read the folder {}", path.display()))?;
        // An archive from macOS has a hidden twin of each file.
        let is_hidden = |file: &Path| {
            file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        files.retain(|file| {
            file.extension().is_some_and(|end| end.eq_ignore_ascii_case("json")) && !is_hidden(file)
        });
        files.sort();
        ensure!(!files.is_empty(), "the folder {} has no .json file", path.display());
        files.iter().try_fold(Self::default(), |runs, file| {
            Ok(runs.with(file, Profile::open(file)?, is_shown))
        })
    }

    fn has_one_device(&self) -> bool {
        self.rows.iter().all(|rows| rows.iter().all(|row| row.device == rows[0].device))
    }

    pub fn total(&self) -> Total {
        let seconds = self.rows.iter().flatten().map(|row| row.device_time().as_secs_f64()).sum();
        Total { runs: self.rows.len(), seconds }
    }

    /// The series of each row, on each side.
    pub fn side_by_side(sides: [Self; 2]) -> BTreeMap<RowKey, [Series; 2]> {
        let ignores_device = sides.iter().all(Self::has_one_device);
        let mut all = BTreeMap::<_, [Series; 2]>::new();
        for (side, runs) in sides.into_iter().enumerate() {
            for (run, rows) in runs.rows.into_iter().enumerate() {
                for row in rows {
                    let device = if ignores_device { String::new() } else { row.device.clone() };
                    let (scope, name, kind) = (row.scope.clone(), row.name.clone(), row.kind);
                    all.entry(RowKey { scope, name, kind, device }).or_default()[side]
                        .add(run, row);
                }
            }
        }
        all
    }
}

impl Series {
    /// Adds a run's row. If the run already has one, the two are merged.
    pub fn add(&mut self, run: usize, row: CommandStats) {
        match self.0.entry(run) {
            Entry::Occupied(mut earlier) => earlier.get_mut().merge(row),
            Entry::Vacant(place) => _ = place.insert(row),
        }
    }

    /// The series of each variant, grouped by shape.
    pub fn variants(&self) -> BTreeMap<Variant, Programs> {
        let mut shapes = BTreeMap::<_, Programs>::new();
        for (run, row) in &self.0 {
            for (variant, stats) in row.variants() {
                let mut shape = variant.clone();
                (shape.program, shape.options) = (None, None);
                let programs = shapes.entry(shape).or_default();
                programs.entry(variant.clone()).or_default().add(*run, stats);
            }
        }
        shapes
    }
}

/// The variants of one shape.
pub type Programs = BTreeMap<Variant, Series>;
