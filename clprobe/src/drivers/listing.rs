//! Lists the driver libraries that a loader finds through its environment variables and `.icd`
//! files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::listed::{Listed, Source};
use super::loader::{Family, Loader};
use super::places::{FILENAMES, VENDOR_PATH, VENDORS};
use super::registration::Registration;

/// An `.icd` file holds one path.
const MAX_ICD_BYTES: u64 = 8192;

impl Registration {
    #[cfg(windows)]
    pub fn all() -> Vec<Self> {
        super::windows::registrations()
    }

    #[cfg(not(windows))]
    pub fn all() -> Vec<Self> {
        Vec::new()
    }
}

impl Loader {
    /// The drivers that this loader finds, in the order in which it finds them.
    pub fn drivers(&self) -> Vec<Listed> {
        let mut listed = if self.reads(FILENAMES) { Listed::in_filenames() } else { Vec::new() };
        listed.extend(match (self.family, self.setting(VENDORS)) {
            (Family::Other, _) => Vec::new(),
            (Family::Windows, _) => {
                let taken = Registration::all().into_iter().filter(|one| one.skipped.is_none());
                taken.map(|one| one.driver).collect()
            }
            (_, None) => self.in_folder(&self.default_folder()),
            (_, Some(folder)) if self.misses_final_slash(&folder) => Vec::new(),
            (Family::OclIcd, Some(file)) if !file.is_dir() => vec![self.only_driver(file)],
            (_, Some(folder)) => self.in_folder(&folder),
        });
        listed
    }

    /// An environment variable's value, if this loader reads it. Only ocl-icd treats an empty value
    /// as unset.
    pub fn setting(&self, name: &str) -> Option<PathBuf> {
        let value = std::env::var_os(name).filter(|_| self.reads(name))?;
        (self.family != Family::OclIcd || !value.is_empty()).then(|| value.into())
    }

    /// The folder of `.icd` files, unless `OCL_ICD_VENDORS` replaces it.
    pub fn default_folder(&self) -> PathBuf {
        self.setting(VENDOR_PATH).unwrap_or_else(|| self.own_folder.clone())
    }

    pub fn misses_final_slash(&self, folder: &Path) -> bool {
        self.needs_final_slash && !folder.as_os_str().as_encoded_bytes().ends_with(b"/")
    }

    pub fn in_folder(&self, folder: &Path) -> Vec<Listed> {
        let mut listed = Vec::new();
        self.add_folder(folder, &mut Vec::new(), &mut listed);
        listed
    }

    /// `entered` holds the folders visited so far, so that a loop of symbolic links ends.
    fn add_folder(&self, folder: &Path, entered: &mut Vec<PathBuf>, listed: &mut Vec<Listed>) {
        match fs::canonicalize(folder) {
            Ok(real) if !entered.contains(&real) => entered.push(real),
            _ => return,
        }
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if self.enters_subfolders && path.is_dir() {
                self.add_folder(&path, entered, listed);
            } else if self.is_icd(&path) {
                listed.push(self.read_icd(path));
            }
        }
    }

    /// ocl-icd also accepts an `.icd` file or a library in `OCL_ICD_VENDORS`. It looks for a bare
    /// file name in its `.icd` folder first.
    fn only_driver(&self, name: PathBuf) -> Listed {
        if !self.is_icd(&name) {
            return Listed::named(VENDORS, &name);
        }
        let beside_the_others = self.default_folder().join(&name);
        let is_bare = name.parent() == Some(Path::new(""));
        self.read_icd(if is_bare && beside_the_others.exists() { beside_the_others } else { name })
    }

    fn is_icd(&self, path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension == "icd")
            || self.family == Family::Khronos && path.file_name() == Some(".icd".as_ref())
    }

    /// ocl-icd takes the file's first line as the library's name. Khronos's loader takes the whole
    /// file, less one final line feed. Neither trims anything else, so this function must not.
    fn read_icd(&self, path: PathBuf) -> Listed {
        let read = || {
            // Opening a pipe would block.
            if !fs::metadata(&path)?.is_file() {
                return Err(io::Error::other("it is not a file"));
            }
            let mut bytes = Vec::new();
            File::open(&path)?.take(MAX_ICD_BYTES).read_to_end(&mut bytes)?;
            let text = String::from_utf8_lossy(bytes.strip_suffix(b"\n").unwrap_or(&bytes));
            let ends: &[char] = if self.family == Family::OclIcd { &['\0', '\n'] } else { &['\0'] };
            Ok(text.split(ends).next().unwrap_or_default().to_owned())
        };
        Listed {
            library: read().map_err(|error: io::Error| error.to_string()),
            source: Source::File(path),
        }
    }
}
