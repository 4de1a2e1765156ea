//! The folder that the tool unpacked the layer into.

use std::collections::BTreeSet;
use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, io};

use cl_profile::collect::digest;
use clprobe_layer::protocol::capture::MEMORY_FOLDER;
use clprobe_layer::protocol::{PLAN_FILE, Plan, note};

use crate::system;

/// The layer's own file.
pub static LAYER: LazyLock<PathBuf> =
    LazyLock::new(|| system::file_of(path as *const c_void).map(Into::into).unwrap_or_default());

pub fn path(name: &str) -> PathBuf {
    LAYER.with_file_name(name)
}

/// The path of a file that holds a part of a capture's memory or code.
pub fn memory_file(name: &str) -> PathBuf {
    path(MEMORY_FOLDER).join(name)
}

/// Reads the tool's plan. Gives `None` once the tool has ended and removed the folder.
pub fn plan() -> Option<Plan> {
    Plan::parse(&fs::read_to_string(path(PLAN_FILE)).ok()?)
}

pub fn leave_note(note: &str, detail: &str) -> io::Result<()> {
    system::uncancelled(|| fs::File::create(path(&format!("{note}{detail}"))).map(drop))
}

/// Writes a file under another name and then renames it, so that the tool never sees a part of it.
pub fn leave_file(name: &str, bytes: &[u8]) -> io::Result<()> {
    let unfinished = path(&format!(".{name}"));
    system::write_file(&unfinished, bytes).and_then(|()| fs::rename(unfinished, path(name)))
}

/// Tells the tool that a loader has taken the layer in, through `variable`.
pub fn announce(variable: &str) {
    let _ = leave_note(note::LOADED, "");
    let _ = system::uncancelled(list_libraries);
    stay_listed_in(variable);
}

/// The tool can tell from the list which drivers have failed to load, and why.
fn list_libraries() -> io::Result<()> {
    let maps = fs::read("/proc/self/maps")?;
    let lines = maps.split_inclusive(|byte| *byte == b'\n');
    let files = lines.filter_map(|line| line.get(line.iter().position(|byte| *byte == b'/')?..));
    let libraries =
        BTreeSet::from_iter(files.filter(|file| file.windows(3).any(|it| it == b".so")));
    let name = format!("{}{:x}", note::LIBRARIES, digest(libraries.iter().copied()));
    match path(&name).exists() {
        true => Ok(()),
        false => leave_file(&name, &Vec::from_iter(libraries).concat()),
    }
}

pub fn is_listed_in(variable: &str) -> bool {
    listed_in(variable).contains(&LAYER)
}

pub fn listed_in(variable: &str) -> Vec<PathBuf> {
    env::var_os(variable).map(|list| env::split_paths(&list).collect()).unwrap_or_default()
}

/// Loaders cut their lists at the first colon, in the process's own environment. Children would
/// then start without the layer.
pub fn stay_listed_in(variable: &str) {
    let listed = listed_in(variable);
    if !listed.is_empty() && !listed.contains(&LAYER) {
        let paths = listed.iter().map(PathBuf::as_path).chain::<[&Path; 1]>([&LAYER]);
        // SAFETY: the variable exists, so glibc only swaps one pointer, and frees nothing.
        let _ = env::join_paths(paths).map(|list| unsafe { env::set_var(variable, list) });
    }
}
