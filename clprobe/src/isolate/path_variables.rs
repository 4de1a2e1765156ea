//! Keeps the relative paths in a worker's environment true after it changes its folder.

use std::env;
use std::path::{Path, absolute};
use std::process::Command;

/// Where drivers find libraries and programs while they build. An empty item is the current folder.
const LISTS: [&str; 3] = ["DYLD_LIBRARY_PATH", "LD_LIBRARY_PATH", "PATH"];

/// Where they write.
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
    // By name, because Windows may spell one in any case.
    let set = |name| Some((name, env::var_os(name).filter(|value| !value.is_empty())?));
    for (name, value) in LISTS.into_iter().filter_map(set) {
        let paths = env::split_paths(&value).filter_map(|path| from_here(&path));
        command.envs(env::join_paths(paths).ok().map(|paths| (name, paths)));
    }
    for (name, value) in FOLDERS.into_iter().filter_map(set) {
        command.envs(from_here(value.as_ref()).map(|path| (name, path)));
    }
}
