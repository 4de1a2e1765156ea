//! Noticing a handle that our library cannot take.
//!
//! An ICD loader passes any driver's handle on, through the table of functions that the handle points
//! to. But `oclgrind PROGRAM` puts one driver in the loader's place, and that takes any pointer for its
//! own. A binding that opens the system's loader by name then hands us other drivers' handles.

use std::ffi::c_void;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::LazyLock;

use super::library::{Loader, library_containing, symbol};
use super::{Raw, fill, functions, loader};
use crate::error::{Error, Result};
use crate::query::read;
use crate::types::Decode;
use crate::{Query, info};

/// A library that is one driver, and so cannot pass on other drivers' handles.
struct LoneDriver {
    loader: &'static Loader,
    /// The table that the driver's own platform points to.
    table: Raw,
}

impl LoneDriver {
    fn find() -> Option<Self> {
        type GetPlatforms = unsafe extern "system" fn(u32, *mut Raw, *mut u32) -> i32;

        let loader = loader().ok()?;
        // Asking a loader would start every driver.
        let name = Path::new(&loader.path).file_name()?.to_str()?;
        if name.contains("OpenCL") || name.eq_ignore_ascii_case("OpenCL.dll") {
            return None;
        }
        let mut platform = Raw::NULL;
        // SAFETY: the function has this type, and the platform is the library's own.
        let table = unsafe {
            let get_platforms: GetPlatforms =
                std::mem::transmute(symbol(&loader.library, "clGetPlatformIDs")?);
            (get_platforms(1, &mut platform, null_mut()) == 0 && platform != Raw::NULL)
                .then_some(())?;
            loader.table_of_platform(platform)?
        };
        (library_containing(table.0)? == *loader.path).then_some(Self { loader, table })
    }
}

/// # Safety
/// `handle` is a live object of a driver that has `cl_khr_icd`.
unsafe fn table_of(handle: Raw) -> Raw {
    // SAFETY: every such object starts with this pointer.
    Raw(unsafe { handle.0.cast::<*mut c_void>().read() })
}

impl Loader {
    /// The table of its driver's functions, if the platform has one.
    ///
    /// # Safety
    /// `platform` came from this library.
    pub(crate) unsafe fn table_of_platform(&self, platform: Raw) -> Option<Raw> {
        let (get_info, id) =
            (functions().clGetPlatformInfo?, info::CL_PLATFORM_EXTENSIONS::INFO.id);
        // SAFETY: the caller vouches for the handle, and `fill` for the buffer.
        let ask = |room, value, size| unsafe { get_info(platform, id, room, value, size) };
        let extensions = Vec::<String>::decode(&read::bytes(&|out| fill(out, ask)).ok()?)?;
        // Fault::HandleHasNoTable
        let has_table = extensions.iter().any(|name| name == "cl_khr_icd");
        // SAFETY: the extension promises the table.
        has_table.then(|| unsafe { table_of(platform) })
    }
}

static LONE_DRIVER: LazyLock<Option<LoneDriver>> = LazyLock::new(LoneDriver::find);

/// # Safety
/// `handle` is null or a live object.
#[inline(always)]
pub(super) unsafe fn can_pass_on(handle: Raw) -> bool {
    // SAFETY: as the caller promises.
    LONE_DRIVER.is_none() || unsafe { ensure_ours(handle) }.is_ok()
}

/// # Safety
/// `handle` is null or a live object.
pub(crate) unsafe fn ensure_ours(handle: Raw) -> Result<()> {
    loader().map_err(Error::clone)?;
    let Some(driver) = LONE_DRIVER.as_ref().filter(|_| handle != Raw::NULL) else { return Ok(()) };
    // SAFETY: the handle is the lone driver's, or came through an ICD loader.
    let table = Some(unsafe { table_of(handle) }).filter(|table| *table != driver.table);
    match table.and_then(|table| library_containing(table.0)) {
        Some(owner) if owner != *driver.loader.path => Err(Error::TwoLoaders {
            ours: driver.loader.path.clone(),
            theirs: owner.to_string_lossy().into_owned(),
        }),
        _ => Ok(()),
    }
}
