//! The options and the include folders that drivers take from the environment.

use std::env;
use std::path::PathBuf;

/// The variables that hold options for the compiler.
const EXTRA_OPTIONS: [&str; 8] = [
    "AMD_OCL_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS_APPEND",
    "CLOVER_EXTRA_BUILD_OPTIONS",
    "CLOVER_EXTRA_COMPILE_OPTIONS",
    "IGC_ExtraOCLOptions",
    "InjectApiBuildOptions",
    "OCLGRIND_BUILD_OPTIONS",
    "POCL_EXTRA_BUILD_FLAGS",
];

/// The value of each such variable that is set. `None` if one is not UTF-8.
pub(super) fn extra_options() -> Option<Vec<String>> {
    EXTRA_OPTIONS.iter().filter_map(env::var_os).map(|value| value.into_string().ok()).collect()
}

/// Adds the folders in which a driver that is built on clang may look unasked. Intel's and rusticl do.
pub(super) fn add_system_folders(folders: &mut Vec<PathBuf>) {
    folders.extend(["/usr/local/include".into(), "/usr/include".into()]);
    for list in ["CPATH", "C_INCLUDE_PATH"].iter().filter_map(env::var_os) {
        folders.extend(env::split_paths(&list));
    }
}
