//! The trials so far, which `--out` keeps and the ranks of a job share.

use std::collections::HashMap;
use std::fs;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use cl_profile::json::write_pretty_json;
use tempfile::NamedTempFile;

use crate::replay::Verdict;
use crate::tuning::{Saved, Subject, Trial};

/// A lock that stays this long was left by a process that has been killed.
const STALE_LOCK: Duration = Duration::from_secs(10);

/// Saving may take one part in this many of a search's time.
const SAVING_SHARE: u32 = 20;

pub struct Journal {
    pub saved: Saved,
    file: Option<PathBuf>,
    /// The index of each trial, by the JSON of its setting.
    indices: HashMap<String, usize>,
    next_save: Instant,
}

impl Journal {
    /// Takes in the trials that `file` has already. Fails if those are of another launch.
    pub fn open(subject: Subject, variants: usize, file: Option<PathBuf>) -> Result<Self> {
        let mut journal = Self {
            saved: Saved::new(subject, variants),
            file,
            indices: HashMap::new(),
            next_save: Instant::now(),
        };
        journal.save().map(|()| journal)
    }

    /// A variant that has once been wrong, or has failed, stays so. One that was stopped as slow can still run in full.
    pub fn add(&mut self, trial: Trial) {
        let mut setting = trial.setting.clone();
        setting.defines.0.sort_keys();
        let (trials, key) =
            (&mut self.saved.trials, serde_json::to_string(&setting).unwrap_or_default());
        let index = *self.indices.entry(key).or_insert(trials.len());
        match trials.get_mut(index) {
            Some(known) if overrules(trial.verdict, known.verdict) => *known = trial,
            Some(_) => {}
            None => trials.push(trial),
        }
    }

    pub fn save_if_due(&mut self) -> Result<()> {
        if Instant::now() >= self.next_save { self.save() } else { Ok(()) }
    }

    /// Takes in what other ranks have saved, and saves everything. The file keeps its best.
    pub fn save(&mut self) -> Result<()> {
        self.save_after(|_| ())
    }

    /// As `save`, but `change` comes between the two steps, while no other rank can save.
    pub fn save_after<T>(&mut self, change: impl FnOnce(&mut Saved) -> T) -> Result<T> {
        let (Some(file), began) = (self.file.clone(), Instant::now()) else {
            return Ok(change(&mut self.saved));
        };
        let cannot = || format!("cannot write {}", file.display());
        let _lock = Lock::take(&file).with_context(cannot)?;
        if file.metadata().is_ok_and(|it| it.len() > 0) {
            let Saved { subject, trials, best, baseline_ns, .. } =
                Saved::open(&file).context("nothing is overwritten")?;
            ensure!(
                subject == self.saved.subject,
                "{} has a search of another launch, source, device or tolerance, and nothing is overwritten: name a new file",
                file.display()
            );
            trials.into_iter().for_each(|trial| self.add(trial));
            (self.saved.best, self.saved.baseline_ns) =
                (best, self.saved.baseline_ns.or(baseline_ns));
        }
        let changed = change(&mut self.saved);
        let write = || {
            let mut unfinished = NamedTempFile::new_in(file.parent().unwrap_or(Path::new(".")))?;
            let mut buffered = BufWriter::new(&mut unfinished);
            write_pretty_json(&mut buffered, &self.saved).and_then(|()| buffered.flush())?;
            drop(buffered);
            unfinished.persist(&file).map_err(std::io::Error::from)
        };
        write().with_context(cannot)?;
        self.next_save = began + began.elapsed() * SAVING_SHARE;
        Ok(changed)
    }
}

fn overrules(new: Verdict, known: Verdict) -> bool {
    known <= Verdict::Slow && new > Verdict::Slow || (known, new) == (Verdict::Slow, Verdict::Right)
}

/// A folder beside the file. Making one is atomic on the file systems of clusters too, many of which have no
/// locks for files.
struct Lock(PathBuf);

impl Lock {
    fn take(file: &Path) -> std::io::Result<Self> {
        let (mut name, began) = (file.as_os_str().to_owned(), Instant::now());
        name.push(".lock");
        loop {
            match fs::create_dir(&name) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                Err(_) if began.elapsed() < STALE_LOCK => {
                    sleep(Duration::from_millis(fastrand::u64(1..20)))
                }
                _ => return Ok(Self(name.into())),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}
