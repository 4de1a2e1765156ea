//! Makes the relative paths in a worker's environment absolute, so that they stay valid after the
//! worker changes its current folder.

use std::env;
use std::path::{Path, absolute};
use std::process::Command;

/// The search paths in which drivers find libraries and programs during a build. An empty item
/// means the current folder.
const LISTS: [&str; 3] = ["DYLD_LIBRARY_PATH", "LD_LIBRARY_PATH", "PATH"];

/// The variables that name folders to which drivers write.
const FOLDERS: [&str; 8] = [
    "TEMP",
    "TMP",
    "TMPDIR",
    "XDG_CACHE_HOME",
    "POCL_CACHE_DIR",
    "CUDA_CACHE_PATH",
    "MESA_SHADER_CACHE_DIR",
    "NEO_CACHE_DIR",
];

pub fn make_absolute(command: &mut Command) {
    let from_here = |path: &Path| absolute(Path::new(".").join(path)).ok();
    // Each variable is looked up by name, because on Windows a listing of the environment may spell
    // it in any letter case.
    let set = |name| Some((name, env::var_os(name).filter(|value| !value.is_empty())?));
    for (name, value) in LISTS.into_iter().filter_map(set) {
        let paths = env::split_paths(&value).filter_map(|path| from_here(&path));
        command.envs(env::join_paths(paths).ok().map(|paths| (name, paths)));
    }
    for (name, value) in FOLDERS.into_iter().filter_map(set) {
        command.envs(from_here(value.as_ref()).map(|path| (name, path)));
    }
}
