//! Opening a capture, which may be damaged or come from someone else.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cl_profile::files::read_text;
use serde::{Deserialize, Serialize};

use super::{Code, Inside, Manifest, Sealed};

pub const MANIFEST_FILE: &str = "manifest.json";

const MAX_MANIFEST_MIB: u64 = 16;

/// A capture whose files all exist, lie inside its folder, and are whole.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Capture {
    /// The absolute path, without links.
    folder: PathBuf,
    pub manifest: Manifest,
}

impl Capture {
    /// `path` is the capture's folder or its manifest.
    pub fn open(path: &Path) -> Result<Self> {
        let capture = Self::open_code(path)?;
        capture.check_hashes().with_context(|| damaged(path))?;
        Ok(capture)
    }

    /// Opens a capture for its sources alone, which spares the time to check its memory.
    pub fn open_code(path: &Path) -> Result<Self> {
        let is_manifest = path.ends_with(MANIFEST_FILE) && path.is_file();
        let named = path.parent().filter(|_| is_manifest).unwrap_or(path);
        let file = named.join(MANIFEST_FILE);
        // Compilers do not take the form that `fs::canonicalize` gives on Windows.
        let folder = dunce::canonicalize(Path::new(".").join(named));
        let folder = folder.with_context(|| format!("cannot open {}", path.display()))?;
        ensure!(file.is_file(), "{} is not a capture: it has no {MANIFEST_FILE}", path.display());
        let manifest = Manifest::parse(&read_text(&file, MAX_MANIFEST_MIB)?);
        let manifest = manifest.with_context(|| file.display().to_string())?;
        let capture = Self { folder, manifest };
        capture.check_sources().with_context(|| damaged(path))?;
        Ok(capture)
    }

    /// A capture that is being made in `folder`, which must be absolute.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    pub fn unfinished(folder: &Path, manifest: Manifest) -> Self {
        Self { folder: folder.to_owned(), manifest }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn path(&self, name: &Inside) -> PathBuf {
        self.folder.join(name)
    }

    /// Whether the sources or their options differ from the original copy.
    pub fn is_edited(&self) -> bool {
        let contents = |code: &Code| {
            let files = code.units().iter().flat_map(|it| it.headers.iter().chain([&it.file]));
            Vec::from_iter(files.map(|name| fs::read(self.path(name)).ok()))
        };
        let Manifest { code, original, .. } = &self.manifest;
        original
            .as_ref()
            .is_some_and(|it| it.options() != code.options() || contents(it) != contents(code))
    }

    fn check_sources(&self) -> Result<()> {
        for unit in self.manifest.codes().flat_map(Code::units) {
            for name in unit.headers.iter().chain([&unit.file]) {
                self.file(name)?;
            }
            // Git and archives drop a folder that is empty.
            let folders = unit.include.iter().chain(&unit.current_folder);
            for name in folders.filter(|name| self.path(name).exists()) {
                self.entry(name)?;
            }
        }
        Ok(())
    }

    fn check_hashes(&self) -> Result<()> {
        let Manifest { code, memory, .. } = &self.manifest;
        let mut sealed =
            Vec::from_iter(memory.iter().flat_map(|it| it.after.iter().chain([&it.before])));
        if let Code::Il { module: file, .. } | Code::Binary { binary: file, .. } = code {
            sealed.push(file);
        }
        sealed.sort_by_key(|sealed| &sealed.file);
        sealed.dedup();
        for Sealed { file, bytes, blake3 } in sealed {
            let found = self.file(file)?.len();
            ensure!(found == *bytes as u64, "{file} has {found} bytes, not {bytes}");
            let hash = hash_of(&self.path(file)).with_context(|| format!("cannot read {file}"))?;
            ensure!(hash.eq_ignore_ascii_case(blake3), "the bytes of {file} have changed");
        }
        Ok(())
    }

    fn file(&self, name: &Inside) -> Result<fs::Metadata> {
        let metadata = self.entry(name)?;
        ensure!(metadata.is_file(), "{name} is not a plain file");
        Ok(metadata)
    }

    fn entry(&self, name: &Inside) -> Result<fs::Metadata> {
        let unreadable = || format!("cannot read {name}");
        let real = self.path(name).canonicalize().with_context(unreadable)?;
        let is_inside = real.starts_with(self.folder.canonicalize()?);
        ensure!(is_inside, "{name} is a link that leads out of it");
        real.metadata().with_context(unreadable)
    }
}

pub fn hash_of(file: &Path) -> io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(File::open(file)?)?.finalize().to_string())
}

fn damaged(path: &Path) -> String {
    format!("the capture {} is damaged", path.display())
}
