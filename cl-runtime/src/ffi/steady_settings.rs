//! Whether the drivers' settings have stood still since the drivers started.
//!
//! A driver reads some as it starts, some at their first use, and some at each build. So once one
//! has changed, nobody knows which value the compiler has, even after it was changed back.
// Fault::SettingIsReadOnce

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::settings::{Settings, current_settings};

/// The settings that the drivers started with, if those are known.
static INITIAL: OnceLock<Settings> = OnceLock::new();
static HAVE_CHANGED: AtomicBool = AtomicBool::new(false);

/// Called before we open the loader. If the process has it already, another binding may have started
/// the drivers at any time since the process began.
pub(super) fn begin_watching(has_loader: bool) {
    let now = current_settings();
    if !has_loader || at_process_start().as_ref() == Some(&now) {
        INITIAL.get_or_init(|| now);
    }
}

/// Remembers a change. Called wherever a driver is about to read its settings.
pub(crate) fn note_settings() {
    if INITIAL.get().is_some_and(|initial| *initial != current_settings()) {
        HAVE_CHANGED.store(true, Relaxed);
    }
}

/// The settings that the drivers have. `None` if that cannot be known.
pub(crate) fn steady_settings() -> Option<&'static Settings> {
    note_settings();
    INITIAL.get().filter(|_| !HAVE_CHANGED.load(Relaxed))
}

/// Linux keeps the first environment, which is right also for a library that is loaded late.
#[cfg(target_os = "linux")]
fn at_process_start() -> Option<Settings> {
    use bstr::ByteSlice;

    use super::settings::among;

    let block = std::fs::read("/proc/self/environ").ok()?;
    let text = |bytes: &[u8]| bytes.to_os_str_lossy().into_owned();
    let variables = block.split_str("\0").filter_map(|variable| variable.split_once_str("="));
    Some(among(variables.map(|(name, value)| (text(name), text(value)))))
}

/// Other systems run a constructor of ours before `main`.
#[cfg(not(target_os = "linux"))]
fn at_process_start() -> Option<Settings> {
    static FIRST: OnceLock<Settings> = OnceLock::new();

    #[used]
    #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
    #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
    static CONSTRUCTOR: extern "C" fn() = {
        extern "C" fn remember() {
            FIRST.get_or_init(current_settings);
        }
        remember
    };
    FIRST.get().cloned()
}
