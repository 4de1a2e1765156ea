//! Finds the drivers that load by themselves, but not beside the libraries that a program had loaded before.
//!
//! A loader drops such a driver in silence, and without any driver it does not even load the layer. So the
//! dynamic linker is asked afterwards, in the mode of `ldd`, in which it runs no library's code.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use super::inspect::Libraries;
use crate::drivers::Loader;

/// A warning for each driver that the process has failed to load because of its other libraries.
pub fn warnings(process: &Libraries) -> Vec<String> {
    drivers_of(process)
        .filter(|driver| copy_in(process, driver).is_none())
        .filter_map(|it| explain(&it, process))
        .collect()
}

/// Whether the process has loaded a driver, or Oclgrind's library, which is loader and driver in one.
pub fn has_any_driver(process: &Libraries) -> bool {
    process.opencl().is_some_and(|library| library.contains("liboclgrind-rt"))
        || drivers_of(process).any(|driver| copy_in(process, &driver).is_some())
}

/// The libraries that the process's loader would load.
fn drivers_of(process: &Libraries) -> impl Iterator<Item = String> {
    let drivers = process.opencl().map(|loader| Loader::at(loader).drivers()).unwrap_or_default();
    drivers.into_iter().filter_map(|driver| driver.library.ok())
}

/// The process's file for a library of this name. A library is asked for by a link, such as `libm.so.6`, and
/// the name of its file goes on from there.
fn copy_in<'a>(process: &'a Libraries, library: &str) -> Option<&'a str> {
    let name = |path: &'a str| path.rsplit('/').next().unwrap_or_default();
    let (real, wanted) = (Path::new(library).canonicalize().ok(), library.rsplit('/').next()?);
    let is_it = |file: &&'a str| match &real {
        Some(real) if library.contains('/') => Path::new(file) == real,
        _ => name(file)
            .strip_prefix(wanted)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.')),
    };
    process.files().find(is_it)
}

fn explain(driver: &str, process: &Libraries) -> Option<String> {
    let alone = linkers_account(&[driver])?;
    let needed = alone.lines().filter_map(|line| line.trim().split_once(" => "));
    let needed = needed.filter_map(|(name, found)| Some((name, found.rsplit_once(" (")?.0)));
    let rivals = needed.filter_map(|(name, own)| {
        let theirs = copy_in(process, name).filter(|_| copy_in(process, own).is_none())?;
        Some((theirs, own))
    });
    let rivals = Vec::from_iter(rivals);
    rivals.first()?;
    let beside = linkers_account(&Vec::from_iter(rivals.iter().map(|it| it.0).chain([driver])))?;
    let message = *complaints(&beside).difference(&complaints(&alone)).next()?;
    let cure = match rivals.iter().find(|(theirs, _)| message.contains(theirs)) {
        Some((_, own)) => format!("start the program with LD_PRELOAD={own}"),
        None => "make the program's first OpenCL call before it loads other libraries".to_owned(),
    };
    Some(format!(
        "the driver {driver} could not be loaded beside the program's own libraries: {message}; {cure}"
    ))
}

const ANY_PROGRAM: &str = "/bin/sh";

fn linkers_account(libraries: &[&str]) -> Option<String> {
    let mut linker = Command::new(ANY_PROGRAM);
    linker.envs([
        ("LD_TRACE_LOADED_OBJECTS", "1"),
        ("LD_WARN", "1"),
        ("LD_PRELOAD", &libraries.join(":")),
    ]);
    let output = linker.args(["-c", ""]).output().ok()?;
    Some(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

fn complaints(account: &str) -> BTreeSet<&str> {
    let lines = account
        .lines()
        .filter(|line| line.contains("not found") || line.contains("undefined symbol"));
    lines.map(|line| line.trim().trim_start_matches(ANY_PROGRAM).trim_start_matches(": ")).collect()
}
