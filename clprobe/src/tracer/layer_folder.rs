//! The private folder that holds the layer while a program runs.

use std::collections::BTreeSet;
use std::ffi::{CString, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clprobe_layer::protocol::substitute::{ANSWER, Answer, QUESTION, Question};
use clprobe_layer::protocol::*;

use super::inspect::Libraries;
use crate::drivers::variable;
use crate::private_folder::PrivateFolder;

pub struct LayerFolder(PrivateFolder);

impl LayerFolder {
    pub fn unpack() -> Result<Self> {
        let places =
            [std::path::absolute(std::env::temp_dir())?, "/dev/shm".into(), "/var/tmp".into()];
        let private = |place: &PathBuf| PrivateFolder::new(place, "clprobe-").ok();
        let folder = places.iter().filter(|place| can_hold_a_library(place)).find_map(private);
        let unpacked = folder
            .map(Self)
            .context("found no folder for the layer: set TMPDIR to one that allows programs")?;
        unpacked.write(&unpacked.layer(), clprobe_layer::LIBRARY)?;
        Ok(unpacked)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write_plan(&self, plan: &Plan) -> Result<()> {
        self.write(&self.path(PLAN_FILE), plan.to_string().as_bytes())
    }

    fn write(&self, file: &Path, bytes: &[u8]) -> Result<()> {
        fs::write(file, bytes)
            .with_context(|| format!("cannot unpack the layer to {}", self.0.path().display()))
    }

    pub fn layer(&self) -> PathBuf {
        self.path("libclprobe_layer.so")
    }

    /// The user's lists of layers and of drivers, each with the layer at its end. NVTX reports to only
    /// one library, so a tool that the user has named for it keeps its place.
    pub fn variables(&self) -> impl Iterator<Item = (&'static str, OsString)> {
        let lists = [LAYERS_VARIABLE, DRIVERS_VARIABLE].map(|name| {
            let entries: Vec<_> = variable(name).into_iter().chain([self.layer().into()]).collect();
            (name, entries.join(":".as_ref()))
        });
        let nvtx = variable(NVTX_VARIABLE).unwrap_or(self.layer().into());
        lists.into_iter().chain([(NVTX_VARIABLE, nvtx)])
    }

    pub fn has_note(&self, note: &str) -> bool {
        self.path(note).exists()
    }

    /// The details of the notes of one kind.
    pub fn notes(&self, note: &str) -> BTreeSet<String> {
        let detail = |file: PathBuf| Some(file.file_name()?.to_str()?.strip_prefix(note)?.into());
        self.files().filter_map(detail).collect()
    }

    /// Answers each question for a substitute, which `answer` is given with its id. A thread of the program
    /// waits for each answer.
    pub fn answer_questions(&self, mut answer: impl FnMut(u64, Question) -> Answer) {
        for id in self.notes(QUESTION).iter().filter_map(|id| id.parse::<u64>().ok()) {
            let [asked, answered] =
                [QUESTION, ANSWER].map(|start| self.path(&format!("{start}{id}")));
            let question = fs::read_to_string(&asked).ok().and_then(|text| Question::parse(&text));
            let answer = question
                .map_or(Answer::Refusal("its question was lost".into()), |it| answer(id, it));
            // The answer takes the place of the question, and then gets its name whole.
            let is_written = fs::write(&asked, answer.to_string()).is_ok();
            let _ = if is_written { Ok(()) } else { fs::write(&asked, "") };
            let _ = fs::rename(asked, answered);
        }
    }

    /// The different sets of libraries that processes had as they loaded the layer.
    pub fn libraries(&self) -> impl Iterator<Item = Libraries> {
        let read = |digest| fs::read(self.path(&format!("{}{digest}", note::LIBRARIES))).ok();
        self.notes(note::LIBRARIES)
            .into_iter()
            .filter_map(read)
            .map(|it| Libraries(String::from_utf8_lossy(&it).into()))
    }

    pub fn segment_files(&self) -> impl Iterator<Item = PathBuf> {
        self.files().filter(|file| file.extension().is_some_and(|end| end == SEGMENT_EXTENSION))
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(self.0.path()).into_iter().flatten().flatten().map(|entry| entry.path())
    }
}

/// Whether a loader could load the layer from this folder. A loader's lists are split at colons,
/// and a hardened `/tmp` runs no code.
fn can_hold_a_library(folder: &Path) -> bool {
    let allows_code = file_system_of(folder).is_some_and(|it| it.f_flag & libc::ST_NOEXEC == 0);
    allows_code && !folder.as_os_str().as_bytes().contains(&b':')
}

pub fn file_system_of(folder: &Path) -> Option<libc::statvfs> {
    let name = CString::new(folder.as_os_str().as_bytes()).ok()?;
    // SAFETY: the name is a C string, and zeros are a valid `statvfs`.
    unsafe {
        let mut facts = std::mem::zeroed();
        (libc::statvfs(name.as_ptr(), &mut facts) == 0).then_some(facts)
    }
}
