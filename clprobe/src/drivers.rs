//! The drivers that an ICD loader would find, worked out without loading any.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub const VENDORS: &str = "OCL_ICD_VENDORS";
pub const VENDOR_PATH: &str = "OPENCL_VENDOR_PATH";
pub const FILENAMES: &str = "OCL_ICD_FILENAMES";
pub const SYSTEM_FOLDER: &str = "/etc/OpenCL/vendors";

/// An `.icd` file holds one path.
const MAX_ICD_BYTES: u64 = 8192;

#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    pub source: Source,
    /// The library's name, exactly as a loader takes it, or why the file cannot be read.
    pub library: Result<String, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    File(PathBuf),
    Variable(&'static str),
}

impl std::fmt::Display for Listed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.library, &self.source) {
            (Ok(library), Source::File(file)) => write!(f, "{library} (from {})", file.display()),
            (Ok(library), Source::Variable(name)) => write!(f, "{library} (from {name})"),
            (Err(_), Source::File(file)) => write!(f, "{}", file.display()),
            (Err(_), Source::Variable(name)) => f.write_str(name),
        }
    }
}

pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// The folder of `.icd` files, unless `OCL_ICD_VENDORS` replaces it.
pub fn default_folder() -> PathBuf {
    variable(VENDOR_PATH).map_or(SYSTEM_FOLDER.into(), PathBuf::from)
}

/// In the order in which loaders meet them. macOS and Windows keep their lists elsewhere.
pub fn listed() -> Vec<Listed> {
    let named = |name, library: &Path| Listed {
        source: Source::Variable(name),
        library: Ok(library.to_string_lossy().into_owned()),
    };
    let libraries = variable(FILENAMES).unwrap_or_default();
    let libraries =
        std::env::split_paths(&libraries).filter(|library| !library.as_os_str().is_empty());
    let mut listed: Vec<_> = libraries.map(|library| named(FILENAMES, &library)).collect();
    match variable(VENDORS).map(PathBuf::from) {
        None => listed.extend(in_folder(&default_folder())),
        Some(folder) if folder.is_dir() => listed.extend(in_folder(&folder)),
        Some(file) if is_icd(&file) => {
            let beside_the_others = Some(default_folder().join(&file)).filter(|file| file.exists());
            listed.push(from_file(beside_the_others.unwrap_or(file)));
        }
        Some(library) => listed.push(named(VENDORS, &library)),
    }
    listed
}

pub fn in_folder(folder: &Path) -> Vec<Listed> {
    icd_files(folder).unwrap_or_default().into_iter().map(from_file).collect()
}

fn icd_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    Ok(fs::read_dir(folder)?
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| is_icd(path))
        .collect())
}

fn is_icd(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "icd")
}

/// Loaders drop one line feed and nothing else, so this must not be more forgiving.
fn from_file(path: PathBuf) -> Listed {
    let read = || {
        // Opening a pipe would block.
        if !fs::metadata(&path)?.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        let mut bytes = Vec::new();
        File::open(&path)?.take(MAX_ICD_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(bytes.strip_suffix(b"\n").unwrap_or(&bytes)).into_owned())
    };
    Listed {
        library: read().map_err(|error: io::Error| error.to_string()),
        source: Source::File(path),
    }
}

/// Shows a child's loader only some of the listed drivers.
pub struct Restriction {
    folder: TempDir,
    libraries: OsString,
}

impl Restriction {
    pub fn to(drivers: &[&Listed]) -> io::Result<Self> {
        let (by_variable, by_file): (Vec<&Listed>, _) =
            drivers.iter().partition(|driver| driver.source == Source::Variable(FILENAMES));
        let libraries = std::env::join_paths(by_variable.iter().flat_map(|driver| &driver.library));

        // Loaders take a folder's files as it lists them. So list first, and fill them in that order.
        let folder = tempfile::tempdir()?;
        (0..by_file.len())
            .try_for_each(|index| fs::write(folder.path().join(format!("{index}.icd")), ""))?;
        for (file, driver) in icd_files(folder.path())?.into_iter().zip(by_file) {
            fs::write(file, format!("{}\n", driver.library.as_deref().unwrap_or_default()))?;
        }
        Ok(Self { folder, libraries: libraries.map_err(io::Error::other)? })
    }

    pub fn apply(&self, command: &mut Command) {
        command.env(VENDORS, self.folder.path().join("")).env_remove(FILENAMES);
        if !self.libraries.is_empty() {
            command.env(FILENAMES, &self.libraries);
        }
    }
}
