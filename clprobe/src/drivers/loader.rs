//! Which ICD loader a library is, and so by which rules it finds drivers.
//!
//! The loader is identified by the strings in its library file. Calling it would start every
//! driver, and CUDA's loader has no query that identifies it.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::places::{FILENAMES, SYSTEM_FOLDER, VENDOR_PATH, VENDORS};

/// Loaders are far smaller. A larger library is a driver in a loader's place.
const MAX_LOADER_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Family {
    OclIcd,
    Khronos,
    /// Khronos's loader on Windows, which reads the registry instead of `.icd` files.
    Windows,
    /// Not an ICD loader: a single driver in the loader's place, or the OpenCL framework of macOS.
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loader {
    pub family: Family,
    /// The folder of `.icd` files that is compiled into the loader.
    pub own_folder: PathBuf,
    /// Whether the loader joins a folder and a file name without a slash between them, as CUDA's
    /// does.
    pub needs_final_slash: bool,
    /// Whether the loader looks for `.icd` files in subfolders, as conda-forge's ocl-icd does.
    pub enters_subfolders: bool,
    /// Whether the loader ignores environment variables because this process runs as administrator.
    pub distrusts_variables: bool,
    variables: Vec<String>,
}

/// If no loader is installed, drivers are checked by the rules of the loader that we tell people to
/// install.
impl Default for Loader {
    fn default() -> Self {
        let (family, variables): (_, &[&str]) = match std::env::consts::OS {
            "windows" => (Family::Windows, &[FILENAMES]),
            "macos" => (Family::Other, &[]),
            _ => (Family::OclIcd, &[VENDORS, VENDOR_PATH]),
        };
        Self {
            family,
            own_folder: SYSTEM_FOLDER.into(),
            needs_final_slash: false,
            enters_subfolders: false,
            distrusts_variables: false,
            variables: variables.iter().map(ToString::to_string).collect(),
        }
    }
}

impl Loader {
    pub fn at(path: &str) -> Self {
        let is_small = fs::metadata(path).is_ok_and(|file| file.len() <= MAX_LOADER_BYTES);
        let bytes = if is_small { fs::read(path).unwrap_or_default() } else { Vec::new() };
        let text = String::from_utf8_lossy(&bytes);
        #[cfg(windows)]
        return Self::of_windows(path.as_ref(), &text);
        #[cfg(not(windows))]
        Self::with_text(&text)
    }

    #[cfg(windows)]
    fn of_windows(path: &std::path::Path, text: &str) -> Self {
        let is_loader = text.contains(super::places::VENDORS_KEY)
            || path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("OpenCL.dll"));
        let mut loader = Self::default();
        if !is_loader {
            loader.family = Family::Other;
        }
        // A loader that imports `GetTokenInformation` ignores environment variables in an
        // administrator's process.
        loader.distrusts_variables =
            text.contains("GetTokenInformation") && super::windows::is_elevated();
        if loader.distrusts_variables || !text.contains(FILENAMES) {
            loader.variables.clear();
        }
        loader
    }

    #[cfg(any(test, not(windows)))]
    fn with_text(text: &str) -> Self {
        let folder = folder_in(text);
        let family = if text.contains("OCL Icd free software") {
            Family::OclIcd
        } else if folder.is_some() || text.contains(VENDORS) {
            Family::Khronos
        } else {
            Family::Other
        };
        let is_read = |name: &&str| family != Family::Other && text.contains(name);
        let variables = [VENDORS, VENDOR_PATH, FILENAMES].into_iter().filter(is_read);
        Self {
            family,
            own_folder: folder.unwrap_or(SYSTEM_FOLDER).into(),
            needs_final_slash: family == Family::Khronos
                && folder.is_some_and(|folder| folder.ends_with('/')),
            enters_subfolders: family == Family::OclIcd && text.contains("_file_is_dir"),
            distrusts_variables: false,
            variables: variables.map(str::to_owned).collect(),
        }
    }

    pub fn reads(&self, variable: &str) -> bool {
        self.variables.iter().any(|name| name == variable)
    }

    /// Whether the loader refuses a driver with an undefined symbol, even one that is never used.
    #[cfg(unix)]
    pub fn binds_at_once(&self) -> bool {
        self.family == Family::Khronos
    }

    pub fn name(&self) -> &'static str {
        match self.family {
            Family::OclIcd => "ocl-icd",
            Family::Khronos => "Khronos's loader",
            Family::Windows => "the loader of Windows",
            Family::Other => "this library",
        }
    }
}

/// Finds the path of the `.icd` folder among the C strings of a loader's file.
#[cfg(any(test, not(windows)))]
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
