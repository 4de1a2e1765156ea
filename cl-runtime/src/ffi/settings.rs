//! The environment variables that change what drivers compile.

use std::env;
use std::ffi::OsString;

/// Names and values, in the order of the names.
pub(crate) type Settings = Vec<(OsString, OsString)>;

/// How the names of drivers' settings begin.
const DRIVER_SETTINGS: [&str; 12] = [
    "AMD_OCL_",
    "CLOVER_",
    "CL_CONFIG_",
    "CPATH",
    "C_INCLUDE_PATH",
    "IGC_",
    "Inject",
    "NEO",
    "OCLGRIND_",
    "POCL_",
    "RUSTICL_",
    "VOLCANO_",
];

/// The settings that people change from run to run, and that leave the code as it is.
const HARMLESS: [&str; 4] = ["POCL_CACHE_DIR", "POCL_DEBUG", "POCL_DEVICES", "POCL_TRACING"];

pub(crate) fn current_settings() -> Settings {
    among(env::vars_os())
}

pub(super) fn among(variables: impl Iterator<Item = (OsString, OsString)>) -> Settings {
    let matters = |name: &str| {
        DRIVER_SETTINGS.iter().any(|start| name.starts_with(start)) && !HARMLESS.contains(&name)
    };
    let mut settings = Settings::new();
    for variable in variables.filter(|(name, _)| name.to_str().is_some_and(matters)) {
        settings.insert(settings.partition_point(|earlier| *earlier < variable), variable);
    }
    settings
}
