//! Programs that keep binaries from one run to the next. A binary from an earlier run has no known
//! source, so a capture turns those caches off.

use std::env;

/// Each program's variable, and the value that turns its cache off. `docs/capture.md` shows this table.
const SWITCHES: [(&str, &str); 6] = [
    // No folder can be made under a device file, and without a folder cl-runtime caches nothing.
    ("CL_RUNTIME_CACHE_DIR", "/dev/null/off"),
    ("OPENCV_OPENCL_CACHE_ENABLE", "0"),
    ("CLESPERANTO_NO_CACHE", "1"),
    ("PYOPENCL_NO_CACHE", "1"),
    // This is tinygrad's. Its `CACHELEVEL=0` would also drop the results of its tuning,
    // and so change its kernels.
    (CCACHE, "0"),
    // Older releases of tinygrad read this one instead.
    ("DISABLE_COMPILER_CACHE", "1"),
];

/// Makefiles use this name too, for the path of ccache.
const CCACHE: &str = "CCACHE";

/// What to try when a program has loaded a binary whose source is not known.
pub const ADVICE: &str = "the program loaded a binary that no build of this run gave, so the capture has no source. \
    If the program has a cache of kernels, empty it or turn it off, and capture again. \
    If you have the source, `clprobe replay --source FILE` builds it";

/// The variables that turn off every cache that we know.
pub fn variables() -> Vec<(&'static str, &'static str)> {
    let is_for_make = env::var(CCACHE).is_ok_and(|value| value.parse::<u32>().is_err());
    SWITCHES.into_iter().filter(|(name, _)| !(*name == CCACHE && is_for_make)).collect()
}

/// The source without the line that pyopencl appends while its cache is on. That line has a new random
/// name each time, so no two builds of a source would be alike.
pub fn without_pyopencls_mark(source: &[u8]) -> &[u8] {
    const START: &[u8] = b"\n\n__constant int pyopencl_defeat_cache_";
    let unmarked = || {
        let rest = source.strip_suffix(b" = 0;")?;
        let digits = rest.iter().rev().take_while(|byte| byte.is_ascii_hexdigit()).count();
        rest[..rest.len() - digits].strip_suffix(START)
    };
    unmarked().unwrap_or(source)
}
