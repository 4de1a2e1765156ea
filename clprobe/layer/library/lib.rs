//! The loader layer behind `clprobe trace` and `capture`. It runs inside the traced program, and
//! writes raw records to memory that it shares with the tool.
//!
//! The package's build script compiles this crate without Cargo, so it can use only std, the package's
//! own `protocol`, and `cl_profile::collect`. A panic would abort the program, so nothing here may panic.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

// Each module imports only from those above it.
mod stack;
mod system;

mod driver;
mod folder;
mod python;
mod stream;
mod variants;
mod watcher;

mod binaries;
mod event;
mod inventory;
mod names;
mod scopes;
mod set_arguments;

mod recent_builds;

mod objects;

mod sites;

mod queue_log;

mod catalogue;
mod collection;

mod session;

mod crash;
mod thread;

mod fork;
mod hooks;
mod marks;

mod patch;

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use clprobe_layer::protocol;

use self::driver::{INVALID_VALUE, SUCCESS, Status, Table, reply};

const CL_LAYER_API_VERSION: u32 = 0x4240;
const CL_LAYER_NAME: u32 = 0x4241;
const CL_LAYER_API_VERSION_100: u32 = 100;

/// # Safety
/// As `cl_loader_layers` says.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn clGetLayerInfo(
    name: u32,
    size: usize,
    value: *mut c_void,
    size_out: *mut usize,
) -> Status {
    // SAFETY: the loader passes what `reply` needs.
    unsafe {
        match name {
            CL_LAYER_API_VERSION => reply(&[CL_LAYER_API_VERSION_100], size, value, size_out),
            CL_LAYER_NAME => reply(b"clprobe trace\0", size, value, size_out),
            _ => INVALID_VALUE,
        }
    }
}

/// Installs the hooks. ocl-icd calls this function up to its version 2.3.4.
///
/// # Safety
/// As `cl_loader_layers` says.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn clInitLayer(
    entries: u32,
    below: *const driver::Entry,
    entries_out: *mut u32,
    table_out: *mut *const Table,
) -> Status {
    if below.is_null() || entries_out.is_null() || table_out.is_null() {
        return INVALID_VALUE;
    }
    // SAFETY: the loader's table has that many entries, and the other two are its variables.
    unsafe {
        let mut table = Table::copy_of(below, entries as usize);
        if !driver::set_below(table) {
            return INVALID_VALUE;
        }
        hooks::install(&mut table.0, |_| true);
        *entries_out = entries.min(table.0.len() as u32);
        let table: &Table = Box::leak(Box::new(table));
        objects::objects().tables.push(table);
        *table_out = table;
    }
    folder::announce(protocol::LAYERS_VARIABLE);
    session::note_drivers_loaded();
    SUCCESS
}

/// Installs the hooks. Later loaders call this function in the place of `clInitLayer`.
///
/// # Safety
/// As `cl_loader_layers` says.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn clInitLayerWithProperties(
    entries: u32,
    below: *const driver::Entry,
    entries_out: *mut u32,
    table_out: *mut *const Table,
    _properties: *const u64,
) -> Status {
    // SAFETY: the caller has promised what this call needs.
    unsafe { clInitLayer(entries, below, entries_out, table_out) }
}

/// Later loaders call this function as the program exits, or as the program closes the loader.
#[unsafe(no_mangle)]
pub extern "system" fn clDeinitLayer() -> Status {
    session::stop_watching();
    SUCCESS
}

/// A loader calls this function on each library of `OCL_ICD_FILENAMES`, where the tool lists the
/// layer too. So the layer gets into a loader that ignores layers. The null result makes the loader
/// drop this "driver".
///
/// # Safety
/// `name` is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller vouches for the string.
    if !name.is_null() && unsafe { CStr::from_ptr(name) } == c"clIcdGetPlatformIDsKHR" {
        patch::drivers_unless_layered();
        folder::stay_listed_in(protocol::DRIVERS_VARIABLE);
        session::note_drivers_loaded();
    }
    null_mut()
}
