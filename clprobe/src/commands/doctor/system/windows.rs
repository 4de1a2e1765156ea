//! Why a library does not load on Windows, and what to do there.

use std::path::{Path, PathBuf};
use std::{env, fs};

use object::{Architecture, Object};

use super::unloadable::Unloadable;

pub const INSTALL_A_DRIVER: &str = "install the graphics driver from your GPU vendor's site, since that of Windows Update \
                                    may lack OpenCL, or Intel's CPU Runtime for OpenCL";
pub const CHECK_THE_HARDWARE: &str =
    "check that Device Manager shows the device without an error, and install its driver again";
pub const SEARCH_PATH: &str = "PATH";

/// Windows gives one error for a missing library and for a missing dependency, and names neither.
pub fn why_unloadable(library: &str, _: &str) -> Option<Unloadable> {
    let Some(path) = find(library, None) else { return Some(Unloadable::IsMissing) };
    let bytes = fs::read(&path).ok()?;
    let file = object::File::parse(&*bytes).ok()?;
    let architecture = match file.architecture() {
        Architecture::I386 => "x86",
        Architecture::X86_64 => "x86_64",
        Architecture::Aarch64 => "aarch64",
        _ => "another architecture",
    };
    if architecture != env::consts::ARCH {
        return Some(Unloadable::IsFor(architecture.to_owned()));
    }
    let mut needed = file
        .imports()
        .ok()?
        .map_while(Result::ok)
        .map(|import| String::from_utf8_lossy(import.library()));
    let missing = needed.find(|name| !is_api_set(name) && find(name, path.parent()).is_none())?;
    Some(Unloadable::Needs(missing.into_owned()))
}

/// Whether an import names an API set, which stands for a part of Windows and is not a file.
fn is_api_set(name: &str) -> bool {
    ["api-", "ext-"].iter().any(|start| name.to_lowercase().starts_with(start))
}

fn find(library: &str, beside: Option<&Path>) -> Option<PathBuf> {
    let windows = env::var_os("SystemRoot").map(PathBuf::from).unwrap_or_default();
    let search_path = env::var_os(SEARCH_PATH).unwrap_or_default();
    let folders = beside.map(PathBuf::from).into_iter().chain([
        windows.join("System32"),
        windows,
        ".".into(),
    ]);
    folders
        .chain(env::split_paths(&search_path))
        .map(|folder| folder.join(library))
        .find(|path| path.is_file())
}
