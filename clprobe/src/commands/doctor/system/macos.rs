//! Why a library does not load on macOS, and what to do there.

use super::unloadable::Unloadable;

pub const INSTALL_A_DRIVER: &str = "install PoCL with `brew install pocl`, or unset CL_RUNTIME_LIBRARY to use macOS's own OpenCL.framework";
pub const CHECK_THE_HARDWARE: &str =
    "check that System Information lists the device, and update macOS";
pub const SEARCH_PATH: &str = "DYLD_LIBRARY_PATH";

/// Reads dyld's error message, which lists each place that dyld tried and what was wrong there.
pub fn why_unloadable(_: &str, error: &str) -> Option<Unloadable> {
    let between = |start, end| Some(error.split_once(start)?.1.split(end).next()?.to_owned());
    between("Library not loaded: ", '\n')
        .map(Unloadable::Needs)
        .or_else(|| between("incompatible architecture (have '", '\'').map(Unloadable::IsFor))
        .or_else(|| {
            let mut reasons = error.split("' (").skip(1).peekable();
            let is_nowhere =
                reasons.peek().is_some() && reasons.all(|why| why.starts_with("no such file"));
            is_nowhere.then_some(Unloadable::IsMissing)
        })
}
