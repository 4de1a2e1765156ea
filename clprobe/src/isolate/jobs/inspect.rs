//! Opens a driver as a loader would, to learn why a loader leaves it out.

use std::error::Error;
use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use cl_runtime::report::library_containing;
use libloading::Library;

use crate::drivers::{Family, Loader};
use crate::isolate::channel::send;
use crate::isolate::job_data::Inspection;
use crate::isolate::protocol::{Message, Step};

/// The library stays loaded, because drivers do not survive being unloaded.
pub(super) fn open(library: &str, loader: &Loader) -> Result<&'static Library, String> {
    // SAFETY: the machine lists this library as a driver, and a crash ends only this worker.
    let opened = unsafe { open_as(loader, library) };
    match opened {
        Ok(library) => Ok(Box::leak(Box::new(library))),
        Err(error) => Err(error.source().unwrap_or(&error).to_string()),
    }
}

#[cfg(unix)]
unsafe fn open_as(loader: &Loader, library: &str) -> Result<Library, libloading::Error> {
    let binding = if loader.binds_at_once() { libc::RTLD_NOW } else { libc::RTLD_LAZY };
    // SAFETY: as for the caller.
    unsafe { libloading::os::unix::Library::open(Some(library), binding | libc::RTLD_LOCAL) }
        .map(Into::into)
}

/// As under Khronos's loader, the driver's own folder is searched for the DLLs that it needs.
#[cfg(windows)]
unsafe fn open_as(_: &Loader, library: &str) -> Result<Library, libloading::Error> {
    use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};

    let has_folder = std::path::Path::new(library).is_absolute();
    let flags = if has_folder { LOAD_WITH_ALTERED_SEARCH_PATH } else { 0 };
    // SAFETY: as for the caller.
    unsafe { Library::load_with_flags(library, flags) }.map(Into::into)
}

pub fn inspect(name: &str, loader: &Loader) -> Inspection {
    type FindFunction = unsafe extern "system" fn(*const c_char) -> Option<ListPlatforms>;
    type ListPlatforms = unsafe extern "system" fn(u32, *mut c_void, *mut u32) -> i32;

    send(Message::Step(Step::Drivers));
    let library = match open(name, loader) {
        Ok(library) => library,
        Err(error) => return Inspection::Unloadable(error),
    };
    // SAFETY: the ICD specification gives these names their types.
    unsafe {
        let Ok(find) = library.get::<FindFunction>("clGetExtensionFunctionAddress") else {
            return Inspection::NotADriver;
        };
        // Only ocl-icd accepts an exported `clIcdGetPlatformIDsKHR` that
        // `clGetExtensionFunctionAddress` does not return.
        let exported = library.get::<ListPlatforms>("clIcdGetPlatformIDsKHR").ok();
        let exported = exported.filter(|_| loader.family == Family::OclIcd).map(|list| *list);
        let Some(list) = find(c"clIcdGetPlatformIDsKHR".as_ptr()).or(exported) else {
            return Inspection::NotADriver;
        };
        let mut platforms = 0;
        if list(0, null_mut(), &mut platforms) != 0 {
            platforms = 0;
        }
        let path = library_containing(*find as *mut c_void)
            .and_then(|path| std::fs::canonicalize(path).ok());
        Inspection::Driver {
            path: path.map_or(name.to_owned(), |path| path.display().to_string()),
            platforms,
        }
    }
}
