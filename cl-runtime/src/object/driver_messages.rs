//! What a driver says besides its status codes, as events of the crate `tracing`.

use std::ffi::{CStr, c_char, c_void};
use std::panic::catch_unwind;

use cl_profile::text::Printable;
use tracing::Level;

/// The callback of `clCreateContext`. The event is sent at once, because an error often ends the program.
pub(super) unsafe extern "system" fn on_error(
    text: *const c_char,
    _: *const c_void,
    _: usize,
    _: *mut c_void,
) {
    if !text.is_null() {
        // SAFETY: the driver gives a string that ends in a NUL.
        let text = unsafe { CStr::from_ptr(text) }.to_string_lossy();
        // A subscriber's panic must not unwind into the driver.
        let _ = catch_unwind(
            || tracing::error!(target: "cl_runtime::driver", "{}", Printable(text.trim())),
        );
    }
}

/// For a build that has succeeded. Some compilers also log their progress, which is no news.
pub(super) fn report_warnings(
    device: impl FnOnce() -> String,
    log: impl FnOnce() -> Option<String>,
) {
    /// NVIDIA says this of every kernel, whatever its source.
    const IDLE_WARNING: &str = "is a kernel, so overriding noinline attribute";
    if tracing::enabled!(target: "cl_runtime::build", Level::WARN)
        && let Some(log) = log()
    {
        let lines = log.lines().filter(|line| !line.contains(IDLE_WARNING));
        let text = Vec::from_iter(lines.map(|line| Printable(line).to_string())).join("\n");
        if text.to_ascii_lowercase().contains("warning") {
            tracing::warn!(target: "cl_runtime::build", device = device(), "{}", text.trim());
        }
    }
}
