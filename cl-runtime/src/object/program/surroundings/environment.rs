//! The options and the include folders that drivers take from the environment.

use std::env;
use std::path::PathBuf;

#[cfg(feature = "cache")]
use crate::object::{Program, program::dialect::Dialect};

/// The variables that hold options for the compiler.
const EXTRA_OPTIONS: [&str; 8] = [
    "AMD_OCL_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS_APPEND",
    "CLOVER_EXTRA_BUILD_OPTIONS",
    "CLOVER_EXTRA_COMPILE_OPTIONS",
    "IGC_ExtraOCLOptions",
    "InjectApiBuildOptions",
    "OCLGRIND_BUILD_OPTIONS",
    POCL_EXTRA_OPTIONS,
];
const POCL_EXTRA_OPTIONS: &str = "POCL_EXTRA_BUILD_FLAGS";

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

/// False if the driver's report of a build shows other extra options than the environment has. PoCL
/// keeps the first that it has seen, and may have seen them in a build of another binding.
#[cfg(feature = "cache")]
pub fn had_current_options(program: &Program) -> bool {
    let context = program.context();
    if Dialect::of(context.order().faults()) != Some(Dialect::Pocl) {
        return true;
    }
    let extra = env::var(POCL_EXTRA_OPTIONS).unwrap_or_default();
    let given = program.0.options.for_driver(context);
    let expected = given.map(|given| format!("{} {extra}", given.to_string_lossy()));
    let reported = program.build_info(&context.devices()[0]).and_then(|it| it.build_options());
    matches!((expected, reported), (Ok(expected), Ok(reported))
        if telling_words(&expected) == telling_words(&reported))
}

/// The words that change the code and that PoCL reports, in the spelling that it is given them in.
#[cfg(feature = "cache")]
fn telling_words(options: &str) -> Vec<String> {
    const RESPELT_OR_DROPPED: [&str; 6] =
        ["-g", "-debug", "-dwarf", "-cl-uniform", "-create-library", "-enable-link-options"];

    let options = options.replace("-fdenormal-fp-math=positive-zero", "-cl-denorms-are-zero");
    let mut words = Dialect::Pocl.split(options.trim());
    words.retain(|word| !RESPELT_OR_DROPPED.iter().any(|start| word.starts_with(start)));
    words
}
