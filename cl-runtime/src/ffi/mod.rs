//! The way to the driver: finding the loader, its functions, and queries through raw handles.

mod dispatch;
mod functions;
mod library;
mod lone_driver;
mod raw_handle;
mod reply;
mod serial;
mod settings;
#[cfg(feature = "cache")]
mod steady_settings;

pub(crate) use dispatch::{Slot, drivers_own};
pub(crate) use functions::*;
pub use library::library_containing;
pub(crate) use library::{Loader, loader};
pub(crate) use lone_driver::ensure_ours;
pub use raw_handle::RawHandle;
pub(crate) use reply::fill;
pub(crate) use serial::{serialise_driver_of, turn_for};
pub(crate) use settings::current_settings;
#[cfg(feature = "cache")]
pub(crate) use steady_settings::{note_settings, steady_settings};

use std::ffi::c_void;

/// Any OpenCL object's handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct Raw(pub *mut c_void);

impl Raw {
    pub const NULL: Self = Self(std::ptr::null_mut());
}

// SAFETY: OpenCL objects belong to no thread. The calls that are not thread-safe are those that
// set a kernel's arguments, and `Kernel` guards them.
unsafe impl Send for Raw {}
// SAFETY: as for `Send`.
unsafe impl Sync for Raw {}
