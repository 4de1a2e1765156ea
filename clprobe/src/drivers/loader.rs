//! Which ICD loader a library is, and so by which rules it finds drivers.
//!
//! This is read from the text in its file. Asking it would start every driver, and CUDA's does not say.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{FILENAMES, SYSTEM_FOLDER, VENDOR_PATH, VENDORS};

/// Loaders are far smaller. A larger library is a driver in a loader's place.
const MAX_LOADER_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Family {
    OclIcd,
    Khronos,
    /// It reads no `.icd` file: one driver in a loader's place, or the library of macOS or Windows.
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loader {
    pub family: Family,
    /// The folder of `.icd` files that it was built with.
    pub own_folder: PathBuf,
    /// Whether it joins a folder and a file's name with nothing between them, as CUDA's does.
    pub needs_final_slash: bool,
    /// Whether it looks for `.icd` files in subfolders, as conda-forge's ocl-icd does.
    pub enters_subfolders: bool,
    variables: Vec<String>,
}

/// With no loader, drivers are judged by the one that we tell people to install.
impl Default for Loader {
    fn default() -> Self {
        Self {
            family: Family::OclIcd,
            own_folder: SYSTEM_FOLDER.into(),
            needs_final_slash: false,
            enters_subfolders: false,
            variables: vec![VENDORS.into(), VENDOR_PATH.into()],
        }
    }
}

impl Loader {
    pub fn at(path: &str) -> Self {
        let is_small = fs::metadata(path).is_ok_and(|file| file.len() <= MAX_LOADER_BYTES);
        let bytes = if is_small { fs::read(path).unwrap_or_default() } else { Vec::new() };
        Self::with_text(&String::from_utf8_lossy(&bytes))
    }

    fn with_text(text: &str) -> Self {
        let folder = folder_in(text);
        let family = if text.contains("OCL Icd free software") {
            Family::OclIcd
        } else if folder.is_some() || text.contains(VENDORS) {
            Family::Khronos
        } else {
            Family::Other
        };
        let is_read = |name: &&str| match family {
            Family::Other => cfg!(windows) && *name == FILENAMES,
            _ => text.contains(name),
        };
        let variables = [VENDORS, VENDOR_PATH, FILENAMES].into_iter().filter(is_read);
        Self {
            family,
            own_folder: folder.unwrap_or(SYSTEM_FOLDER).into(),
            needs_final_slash: family == Family::Khronos
                && folder.is_some_and(|folder| folder.ends_with('/')),
            enters_subfolders: family == Family::OclIcd && text.contains("_file_is_dir"),
            variables: variables.map(str::to_owned).collect(),
        }
    }

    pub fn reads(&self, variable: &str) -> bool {
        self.variables.iter().any(|name| name == variable)
    }

    /// Whether it refuses a driver with an undefined symbol, even one that is never used.
    pub fn binds_at_once(&self) -> bool {
        self.family == Family::Khronos
    }

    pub fn name(&self) -> &'static str {
        match self.family {
            Family::OclIcd => "ocl-icd",
            Family::Khronos => "Khronos's loader",
            Family::Other => "this library",
        }
    }
}

/// The C string that names a folder of `.icd` files.
fn folder_in(text: &str) -> Option<&str> {
    let is_binary = |character: char| character.is_control() || character == '\u{fffd}';
    ["/OpenCL/vendors\0", "/OpenCL/vendors/\0"].into_iter().find_map(|ending| {
        let end = text.find(ending)? + ending.len() - 1;
        let string = text[..end].rsplit(is_binary).next()?;
        Some(&string[string.find('/')?..])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loaders_folder_and_variables_are_those_in_its_file() {
        let conda = Loader::with_text(
            "OCL Icd free software\0_file_is_dir\0\u{1}A/home/jö k/etc/OpenCL/vendors\0\0OCL_ICD_VENDORS\0",
        );
        assert_eq!(conda.own_folder.to_str(), Some("/home/jö k/etc/OpenCL/vendors"));
        assert!(conda.family == Family::OclIcd && conda.enters_subfolders);
        assert!(conda.reads(VENDORS) && !conda.reads(FILENAMES));

        let before_variables = Loader::with_text("/etc/OpenCL/vendors/\0");
        assert!(before_variables.family == Family::Khronos && !before_variables.reads(VENDORS));
        assert!(before_variables.needs_final_slash);
        assert!(!Loader::with_text("/etc/OpenCL/vendors\0").needs_final_slash);
        assert_eq!(Loader::with_text("clIcdGetPlatformIDsKHR\0").family, Family::Other);
    }
}
