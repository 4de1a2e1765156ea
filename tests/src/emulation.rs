//! The emulators of `./dev platforms`, and the tests that cannot run in them.

use crate::skip;

/// What is missing under wine, whose loader passes calls on to a driver for Linux.
#[derive(Clone, Copy, Debug)]
pub struct WineLacks(&'static str);

#[allow(missing_docs)]
impl WineLacks {
    pub const DRIVER_FILES: Self = Self("the driver is no DLL");
    pub const ENVIRONMENT: Self =
        Self("the driver does not see the variables that a Windows program sets");
    pub const LAYERS: Self = Self("the loader loads no layer");
    pub const LINKING: Self = Self("clCompileProgram and clLinkProgram are not implemented");
    pub const MEMORY_CALLBACKS: Self = Self("clSetMemObjectDestructorCallback is not implemented");
    pub const PATHS: Self = Self("the driver knows neither Windows's paths nor a change of folder");
    pub const PRINTS: Self = Self("the driver prints past Windows's pipes");
    pub const SIZE_QUERY: Self =
        Self("asking for the size of CL_DEVICE_EXECUTION_CAPABILITIES crashes");
    pub const SPACES: Self = Self("PoCL 3.1 gets no link for an include folder that has a space");
    pub const STACK: Self =
        Self("the driver runs on a small stack of wine's own, whatever the thread's");

    /// True, and a note, under wine.
    #[track_caller]
    pub fn rules_out(self) -> bool {
        is_wine().then(|| skip(format_args!("under wine, {}", self.0))).is_some()
    }
}

fn is_wine() -> bool {
    // SAFETY: every process on Windows has the library, and the function is not called.
    cfg!(windows)
        && unsafe {
            libloading::Library::new("ntdll.dll").unwrap().get::<fn()>("wine_get_version").is_ok()
        }
}

/// Whether this program is emulated for another architecture.
pub fn is_qemu() -> bool {
    std::env::var_os("TEST_UNDER_QEMU").is_some()
}

/// True, and a note, under qemu, where a program or a driver of the system is for another architecture.
#[track_caller]
pub fn qemu_lacks(program: &str) -> bool {
    qemu_rules_out(&format!("{program} is the host's"))
}

/// True, and a note with the reason, under qemu.
#[track_caller]
pub fn qemu_rules_out(reason: &str) -> bool {
    is_qemu().then(|| skip(format_args!("under qemu, {reason}"))).is_some()
}
