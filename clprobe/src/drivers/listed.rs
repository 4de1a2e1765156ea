//! A driver as a loader finds it: the name of a library, and where that name was listed.

use std::fmt;
use std::path::{Path, PathBuf};

use super::places::{FILENAMES, VENDORS_KEY, variable};

#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    pub source: Source,
    /// The library's name, exactly as the loader takes it, or why the file cannot be read.
    pub library: Result<String, String>,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(not(windows), allow(dead_code, reason = "only Windows has a registry"))]
pub enum Source {
    File(PathBuf),
    Variable(&'static str),
    /// A value of [`VENDORS_KEY`].
    Registry,
    /// A display adapter, by its name.
    Adapter(String),
    /// Microsoft's OpenCL on Direct3D 12.
    Package,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(file) => file.display().fmt(f),
            Self::Variable(name) => f.write_str(name),
            Self::Registry => write!(f, r"HKLM\{VENDORS_KEY}"),
            Self::Adapter(name) => write!(f, "the display adapter {name}"),
            Self::Package => f.write_str("Microsoft's OpenCL and OpenGL Compatibility Pack"),
        }
    }
}

impl fmt::Display for Listed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.library {
            Ok(library) => write!(f, "{library} (from {})", self.source),
            Err(_) => self.source.fmt(f),
        }
    }
}

impl Listed {
    pub(super) fn named(variable: &'static str, library: &Path) -> Self {
        Self { source: Source::Variable(variable), library: Ok(library.to_string_lossy().into()) }
    }

    /// The libraries in `OCL_ICD_FILENAMES`, whether or not the loader reads it.
    pub fn in_filenames() -> Vec<Self> {
        let libraries = variable(FILENAMES).unwrap_or_default();
        std::env::split_paths(&libraries)
            .filter(|library| !library.as_os_str().is_empty())
            .map(|library| Self::named(FILENAMES, &library))
            .collect()
    }
}
