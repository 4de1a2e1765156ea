//! The cache's folder. An entry is a file that is named by its key, and begins with it.
//!
//! Processes share it without a lock: an entry appears or is replaced by a rename. Nothing is
//! synced, because a saved program checks itself.

use std::fs::{self, DirEntry, File};
use std::io::{self, ErrorKind, Write};
use std::path::{self, PathBuf};
use std::time::{Duration, SystemTime};

use blake3::Hash;
use cl_source::headers::RegularFile;
use etcetera::BaseStrategy;
use tempfile::NamedTempFile;

use crate::private_folder;

const MAX_TOTAL_BYTES: u64 = 256 << 20;
/// What even the smallest file takes of a disk.
const BLOCK_BYTES: u64 = 4096;
/// By then, whoever began a temporary file has died.
const ORPHAN_AGE: Duration = Duration::from_secs(60 * 60);

const ENTRY_SUFFIX: &str = ".clprogram";
const TEMPORARY_SUFFIX: &str = ".clpartial";

#[derive(Clone)]
pub(super) struct Store {
    folder: PathBuf,
}

impl Store {
    /// `None` without a folder that this user alone can write.
    // Fault::CutBinaryCrashes
    pub fn open() -> Option<Self> {
        let named = match std::env::var_os("CL_RUNTIME_CACHE_DIR") {
            Some(folder) if !folder.is_empty() => folder.into(),
            _ => etcetera::choose_base_strategy().ok()?.cache_dir().join("cl-runtime"),
        };
        let folder = named.canonicalize().or_else(|_| path::absolute(&named)).ok()?;
        private_folder::require(&folder).ok().map(|()| Self { folder })
    }

    pub fn load(&self, key: &Hash) -> io::Result<Vec<u8>> {
        let path = self.path_of(key);
        let RegularFile { file, metadata, mut bytes } = RegularFile::read(&path, MAX_TOTAL_BYTES)?;
        // The folder may not always have been private.
        if !private_folder::is_private(&path, &metadata) || !bytes.starts_with(key.as_bytes()) {
            return Err(ErrorKind::InvalidData.into());
        }
        // The time of the last use, for `evict`. A cache that is read-only still serves.
        // Windows sets it only through a handle that may write.
        let file = if cfg!(windows) { File::options().append(true).open(&path) } else { Ok(file) };
        let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
        Ok(bytes.split_off(blake3::OUT_LEN))
    }

    /// `body` is called only if the folder takes a file, because PoCL compiles every kernel for it.
    pub fn save(
        &self,
        key: &Hash,
        body: impl FnOnce() -> crate::Result<Vec<u8>>,
    ) -> io::Result<()> {
        let mut temporary = self.temporary_for(key)?;
        let entry = [key.as_bytes(), &body().map_err(io::Error::other)?[..]].concat();
        if entry.len() as u64 > MAX_TOTAL_BYTES {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let written = temporary.write_all(&entry);
        let saved = written.and_then(|()| Ok(temporary.persist(self.path_of(key))?));
        // Only now, so that of several writers the last sees every entry.
        self.evict().and(saved.map(drop))
    }

    /// A new file, which a later save removes if this process dies first.
    pub fn temporary_for(&self, key: &Hash) -> io::Result<NamedTempFile> {
        let prefix = format!("{key}.");
        tempfile::Builder::new().prefix(&prefix).suffix(TEMPORARY_SUFFIX).tempfile_in(&self.folder)
    }

    fn path_of(&self, key: &Hash) -> PathBuf {
        self.folder.join(format!("{key}{ENTRY_SUFFIX}"))
    }

    /// Removes orphans, and the files that were used longest ago until the rest fit.
    fn evict(&self) -> io::Result<()> {
        let now = SystemTime::now();
        let listing = fs::read_dir(&self.folder)?.flatten();
        let mut files = Vec::from_iter(listing.filter_map(|listed| OwnFile::new(&listed, now)));
        files.sort_by_key(|file| file.age);
        let mut total = 0u64;
        for file in files {
            let is_orphan = file.is_temporary && file.age > ORPHAN_AGE;
            if !is_orphan {
                total = total.saturating_add(file.bytes);
            }
            if is_orphan || total > MAX_TOTAL_BYTES {
                // Another process may have been quicker.
                let _ = fs::remove_file(file.path);
            }
        }
        Ok(())
    }
}

struct OwnFile {
    path: PathBuf,
    is_temporary: bool,
    bytes: u64,
    age: Duration,
}

impl OwnFile {
    /// `None` for anything that `Store::save` would not have made.
    fn new(listed: &DirEntry, now: SystemTime) -> Option<Self> {
        let name = listed.file_name().into_string().ok()?;
        let (key, rest) = name.split_at(name.find('.')?);
        let is_temporary = rest.ends_with(TEMPORARY_SUFFIX);
        let has_our_name = Hash::from_hex(key).is_ok() && (is_temporary || rest == ENTRY_SUFFIX);
        let metadata = listed.metadata().ok().filter(|it| has_our_name && it.is_file())?;
        // After the clock was set back, a file from the future must not outlast all others.
        let age = now.duration_since(metadata.modified().ok()?);
        Some(Self {
            path: listed.path(),
            is_temporary,
            bytes: metadata.len().max(BLOCK_BYTES),
            age: age.unwrap_or_else(|ahead| ahead.duration()),
        })
    }
}
