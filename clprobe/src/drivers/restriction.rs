use std::ffi::OsString;
use std::process::Command;
use std::{fs, io};

use tempfile::TempDir;

use super::listed::{Listed, Source};
use super::places::{FILENAMES, VENDORS};

/// Makes a child process's loader see only some of the listed drivers. This works only if the
/// loader reads `OCL_ICD_VENDORS`.
pub struct Restriction {
    folder: TempDir,
    libraries: OsString,
}

impl Restriction {
    pub fn to(drivers: &[&Listed]) -> io::Result<Self> {
        let (by_variable, by_file): (Vec<&Listed>, _) =
            drivers.iter().partition(|driver| driver.source == Source::Variable(FILENAMES));
        let libraries = std::env::join_paths(by_variable.iter().flat_map(|driver| &driver.library));

        // Loaders load drivers in the order in which the system lists the folder. To keep the
        // drivers' order, create empty files, list them, and fill them in that order.
        let folder = tempfile::tempdir()?;
        (0..by_file.len())
            .try_for_each(|index| fs::write(folder.path().join(format!("{index}.icd")), ""))?;
        let files = fs::read_dir(folder.path())?.collect::<io::Result<Vec<_>>>()?;
        for (file, driver) in files.into_iter().zip(by_file) {
            fs::write(file.path(), format!("{}\n", driver.library.as_deref().unwrap_or_default()))?;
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
