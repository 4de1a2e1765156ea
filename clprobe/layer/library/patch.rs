//! Tracing under a loader that ignores layers, such as the one in NVIDIA's CUDA toolkit.
//!
//! Every loader calls a driver through the table that the driver's objects point to. So the hooks
//! go into that table, and it does not matter how the program found or linked its loader.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::fs;
use std::mem::transmute;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::{null_mut, slice_from_raw_parts_mut};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use clprobe_layer::protocol::{DRIVERS_VARIABLE, Function, LAYERS_VARIABLE, note};

use crate::driver::{self, Entry, Handle, PATCHED, SUCCESS, Status, Table};
use crate::folder;
use crate::hooks;
use crate::stack::Stack;
use crate::system::{self, Library};

/// The tag that the entries of `clGetPlatformIDs` and `clUnloadCompiler` hold under `cl_khr_icd`
/// 2.0: "OPENCL31", or its last half on a 32-bit system.
const ICD_2_TAG: usize =
    if usize::BITS == 64 { 0x4f50_454e_434c_3331_u64 as usize } else { 0x434c_3331 };

const OLD_LOOKUP: &CStr = c"clGetExtensionFunctionAddress";

type Find = unsafe extern "system" fn(*const c_char) -> Entry;

pub fn drivers_unless_layered() {
    // Layers are loaded after drivers, so it is too early to see what the loader does. But the
    // loader's file must hold the name of each function that it looks up.
    let stack = Stack::walk(0);
    let mut files =
        stack.return_addresses().filter_map(|it| system::file_of(std::ptr::without_provenance(it)));
    let loader = files.find(|file| **file != **folder::LAYER).and_then(|file| fs::read(file).ok());
    let names =
        |name: &[u8]| loader.iter().any(|code| code.windows(name.len()).any(|it| it == name));

    static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
    let is_layered = folder::is_listed_in(LAYERS_VARIABLE) && names(b"clInitLayer");
    if !is_layered && !HAS_BEGUN.swap(true, Relaxed) {
        patch_drivers(names(b"clIcdGetFunctionAddressForPlatformKHR"));
    }
}

fn patch_drivers(loader_knows_icd_2: bool) {
    let Some(plan) = folder::plan() else { return };
    // The loader has opened the drivers that come before the layer in the variable, and will open
    // those of the `.icd` folder next.
    let named = std::env::split_paths(&plan.drivers).chain(folder::listed_in(DRIVERS_VARIABLE));
    let named =
        named.filter(|name| *name != *folder::LAYER).filter_map(|name| Library::if_loaded(&name));
    // SAFETY: the machine lists these as drivers.
    let registered = registered().filter_map(|name| unsafe { Library::load(&name) });
    let libraries = Vec::from_iter(named.chain(registered));
    // SAFETY: the machine lists these as drivers.
    let platforms = libraries.iter().flat_map(|library| unsafe { platforms_of(library) });
    // SAFETY: a driver gave these platforms.
    let mut tables: Vec<_> =
        platforms.filter_map(|platform| unsafe { table_of(platform) }).collect();
    tables.sort_by_key(|table| table.addr());
    tables.dedup();
    // SAFETY: a table of pointers is data.
    tables.retain(|table| unsafe { system::make_writable(*table) });

    let copy = |table: &*mut [Entry]| {
        // SAFETY: the table has that many entries.
        (table.addr(), unsafe { Table::copy_of(table.cast(), table.len()) })
    };
    PATCHED.get_or_init(|| tables.iter().map(copy).collect());
    for table in tables {
        // SAFETY: the table is writable, and the program has no object yet to call through it.
        let table = unsafe { &mut *table };
        let is_tagged = table[0].is_some_and(|entry| entry as usize == ICD_2_TAG);
        // A loader for `cl_khr_icd` 2.0 makes a table of its own for a driver with the tag.
        if loader_knows_icd_2 && is_tagged {
            let _ = folder::leave_note(note::BYPASSED, "");
        }
        // A loader calls neither of these two functions through the table.
        let is_wanted = |it| {
            !matches!(it, Function::clGetPlatformIDs | Function::clGetExtensionFunctionAddress)
        };
        hooks::install(table, |it| {
            is_wanted(it) && !(is_tagged && it == Function::clUnloadCompiler)
        });
        folder::announce(DRIVERS_VARIABLE);
    }
    if PATCHED.get().is_some_and(|tables| !tables.is_empty()) {
        // SAFETY: the libraries are drivers.
        libraries.iter().for_each(|library| _ = unsafe { hook_old_lookup(library) });
    }
}

/// Hooks `clGetExtensionFunctionAddress`, the lookup that names no platform. A loader passes it to
/// the function that a driver exports, and only for names that end in the driver's own suffix. Of
/// the commands that we trace, only Intel's have such names.
unsafe fn hook_old_lookup(driver: &Library) -> Option<()> {
    // SAFETY: the caller vouches for the driver, and the hook has the type of that name.
    unsafe {
        let find = old_lookup_of(driver)?;
        find(c"clEnqueueMemcpyINTEL".as_ptr())?;
        let hook = hooks::hook_for(
            Function::clGetExtensionFunctionAddress,
            transmute::<Find, Entry>(find)?,
        )?;
        driver.redirect(OLD_LOOKUP, hook as *const c_void).ok()
    }
}

unsafe fn old_lookup_of(driver: &Library) -> Option<Find> {
    // SAFETY: `cl_khr_icd` gives the name this type.
    unsafe { transmute::<*mut c_void, Option<Find>>(driver.symbol(OLD_LOOKUP)) }
}

/// The libraries that the `.icd` files name, read as Khronos's loader reads them.
fn registered() -> impl Iterator<Item = PathBuf> {
    let folder = std::env::var_os("OCL_ICD_VENDORS").unwrap_or("/etc/OpenCL/vendors".into());
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|file| file.extension().is_some_and(|end| end == "icd")).filter_map(|file| {
        let line = fs::read(file).ok()?;
        Some(OsStr::from_bytes(line.strip_suffix(b"\n").unwrap_or(&line)).into())
    })
}

unsafe fn platforms_of(driver: &Library) -> Vec<Handle> {
    type List = unsafe extern "system" fn(u32, *mut Handle, *mut u32) -> Status;

    // SAFETY: `cl_khr_icd` gives this name its type, and the list has room for the count.
    unsafe {
        let list = old_lookup_of(driver).and_then(|find| find(c"clIcdGetPlatformIDsKHR".as_ptr()));
        let Some(list) = transmute::<Entry, Option<List>>(list) else { return Vec::new() };
        let mut count = 0;
        if list(0, null_mut(), &mut count) != SUCCESS || !(1..=64).contains(&count) {
            return Vec::new();
        }
        let mut platforms = vec![Handle::NULL; count as usize];
        list(count, platforms.as_mut_ptr(), null_mut());
        platforms
    }
}

/// A platform's dispatch table. A table does not say how long it is, so this gives the length that
/// the platform's version requires.
unsafe fn table_of(platform: Handle) -> Option<*mut [Entry]> {
    const LENGTHS: [(&str, usize); 5] = [
        ("OpenCL 3.0", 149),
        ("OpenCL 2.1", 144),
        ("OpenCL 2.0", 137),
        ("OpenCL 1.2", 109),
        ("OpenCL 1.1", 89),
    ];
    const OF_OPENCL_1_0: usize = 66;

    // SAFETY: the caller vouches for the platform, and every table has the functions of 1.0.
    let (table, version) = unsafe {
        let table = Some(platform.dispatch()).filter(|table| !table.is_null())?;
        (table, Table::copy_of(table, OF_OPENCL_1_0).text(platform, driver::PLATFORM_VERSION)?)
    };
    let known =
        LENGTHS.iter().find(|(least, _)| version.starts_with("OpenCL ") && *version >= **least);
    Some(slice_from_raw_parts_mut(table, known.map_or(OF_OPENCL_1_0, |(_, len)| *len)))
}
