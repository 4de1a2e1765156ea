use std::ffi::c_void;
use std::fmt;

use super::discovery;
use crate::ffi::{self, Raw, RawHandle};
use crate::info;
use crate::query::read::once;
use crate::types::{
    MemoryHandleType, NameVersion, PlatformCommandBufferCapabilities, SemaphoreHandleType,
    SemaphoreType, SvmTypeCapabilities, Version,
};
use crate::{Result, cl_properties, cl_property, kind};

/// One installed OpenCL driver.
///
/// ```
/// for platform in cl_runtime::Platform::all()? {
///     println!("{} has {} devices", platform.name()?, platform.devices()?.len());
/// }
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Platform {
    pub(super) raw: Raw,
}

impl Platform {
    /// Every platform, in the loader's order. With a loader but no driver, the list is empty.
    ///
    /// # Errors
    /// [`Error::NoLoader`](crate::Error::NoLoader) if OpenCL is not installed, and
    /// [`Error::Call`](crate::Error::Call) if the loader fails.
    pub fn all() -> Result<Vec<Self>> {
        Ok(discovery::platforms()?.into_iter().map(|raw| Self { raw }).collect())
    }

    /// The path of the driver's library, or `None` for a driver without `cl_khr_icd`.
    pub fn driver_file(&self) -> Option<String> {
        // SAFETY: the handle came from the loader.
        let table = unsafe { ffi::loader().ok()?.table_of_platform(self.raw) }?;
        // NVIDIA's table is in no file.
        // SAFETY: the table has `clGetPlatformInfo` second, through which the loader has just called.
        let by_function =
            || ffi::library_containing(unsafe { table.0.cast::<*mut c_void>().add(1).read() });
        Some(ffi::library_containing(table.0).or_else(by_function)?.to_string_lossy().into_owned())
    }

    /// Reads another binding's platform as we read our own.
    #[cfg(any(feature = "opencl3", feature = "ocl"))]
    pub(crate) fn properties_of(platform: &impl RawHandle<kind::Platform>) -> crate::PropertyMap {
        crate::Properties::properties(&Self { raw: Raw(platform.raw_handle()) })
    }
}

#[cl_properties]
impl Platform {
    /// The name of the driver.
    #[cl_property("CL_PLATFORM_NAME")]
    pub fn name(&self) -> Result<String>;

    /// Who makes the driver.
    #[cl_property("CL_PLATFORM_VENDOR")]
    pub fn vendor(&self) -> Result<String>;

    /// The OpenCL version, then the vendor's own text.
    #[cl_property("CL_PLATFORM_VERSION")]
    pub fn version(&self) -> Result<String>;

    /// The OpenCL version.
    #[cl_property("CL_PLATFORM_NUMERIC_VERSION")]
    pub fn numeric_version(&self) -> Result<Version>;

    /// `FULL_PROFILE` or `EMBEDDED_PROFILE`.
    #[cl_property("CL_PLATFORM_PROFILE")]
    pub fn profile(&self) -> Result<String>;

    /// The suffix of the driver's extension functions.
    #[cl_property("CL_PLATFORM_ICD_SUFFIX_KHR")]
    pub fn icd_suffix_khr(&self) -> Result<String>;

    /// Whether the loader may unload the driver.
    #[cl_property("CL_PLATFORM_UNLOADABLE_KHR")]
    pub fn unloadable_khr(&self) -> Result<bool>;

    /// The step of the host's timer in nanoseconds, or 0 without one.
    #[cl_property("CL_PLATFORM_HOST_TIMER_RESOLUTION")]
    pub fn host_timer_resolution(&self) -> Result<u64>;

    /// How command buffers work across devices.
    #[cl_property("CL_PLATFORM_COMMAND_BUFFER_CAPABILITIES_KHR")]
    pub fn command_buffer_capabilities_khr(&self) -> Result<PlatformCommandBufferCapabilities>;

    /// What each of its types of unified shared virtual memory offers.
    #[cl_property("CL_PLATFORM_SVM_TYPE_CAPABILITIES_KHR")]
    pub fn svm_type_capabilities_khr(&self) -> Result<Vec<SvmTypeCapabilities>>;

    /// The handles through which every device takes in other APIs' memory.
    #[cl_property("CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR")]
    pub fn external_memory_import_handle_types_khr(&self) -> Result<Vec<MemoryHandleType>>;

    /// The kinds of semaphore that every device has.
    #[cl_property("CL_PLATFORM_SEMAPHORE_TYPES_KHR")]
    pub fn semaphore_types_khr(&self) -> Result<Vec<SemaphoreType>>;

    /// The handles through which every device takes in semaphores.
    #[cl_property("CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR")]
    pub fn semaphore_import_handle_types_khr(&self) -> Result<Vec<SemaphoreHandleType>>;

    /// The handles through which every device gives out semaphores.
    #[cl_property("CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR")]
    pub fn semaphore_export_handle_types_khr(&self) -> Result<Vec<SemaphoreHandleType>>;

    /// The extensions that every device has.
    #[cl_property("CL_PLATFORM_EXTENSIONS")]
    pub fn extensions(&self) -> Result<Vec<String>>;

    /// The extensions that every device has, with their versions.
    #[cl_property("CL_PLATFORM_EXTENSIONS_WITH_VERSION")]
    pub fn extensions_with_version(&self) -> Result<Vec<NameVersion>>;
}

// SAFETY: the handle came from our loader, and platforms live as long as the process.
unsafe impl RawHandle<kind::Platform> for Platform {
    fn raw_handle(&self) -> *mut c_void {
        self.raw.0
    }
}

impl fmt::Debug for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Platform")
            .field(&once(info::CL_PLATFORM_NAME, self).unwrap_or_default())
            .finish()
    }
}
