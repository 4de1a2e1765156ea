//! The environment variables that change what drivers compile.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

/// How the names of drivers' settings begin.
const DRIVER_SETTINGS: [&str; 10] = [
    "AMD_OCL_",
    "CLOVER_",
    "CL_CONFIG_",
    "IGC_",
    "Inject",
    "NEO",
    "OCLGRIND_",
    "POCL_",
    "RUSTICL_",
    "VOLCANO_",
];

/// Those of them that people change from run to run, and that leave the code as it is.
const HARMLESS: [&str; 4] = ["POCL_CACHE_DIR", "POCL_DEBUG", "POCL_DEVICES", "POCL_TRACING"];

/// Those that hold options for the compiler.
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

pub(super) fn driver_settings() -> BTreeMap<OsString, OsString> {
    let matters = |name: &str| {
        DRIVER_SETTINGS.iter().any(|start| name.starts_with(start)) && !HARMLESS.contains(&name)
    };
    env::vars_os().filter(|(name, _)| name.to_str().is_some_and(matters)).collect()
}

/// `None` if any is not text.
pub(super) fn extra_options() -> Option<Vec<String>> {
    EXTRA_OPTIONS.iter().filter_map(env::var_os).map(|value| value.into_string().ok()).collect()
}

/// Where a driver that is built on clang may look unasked. Intel's and rusticl do.
pub(super) fn system_folders() -> Vec<PathBuf> {
    let mut folders = vec!["/usr/local/include".into(), "/usr/include".into()];
    for list in ["CPATH", "C_INCLUDE_PATH"].iter().filter_map(env::var_os) {
        folders.extend(env::split_paths(&list));
    }
    folders
}
