//! Finds the OpenCL library at run time, so that programs build and start without one.

use std::error::Error as _;
use std::ffi::{OsStr, c_void};
use std::sync::OnceLock;

use libloading::Library;

use crate::error::{Error, Result};

/// The environment variable that names the library to use instead of the system's.
const OVERRIDE: &str = "CL_RUNTIME_LIBRARY";

const NAMES: &[&str] = if cfg!(windows) {
    &["OpenCL.dll"]
} else if cfg!(target_os = "macos") {
    &["/System/Library/Frameworks/OpenCL.framework/OpenCL", "libOpenCL.dylib"]
} else {
    &["libOpenCL.so.1", "libOpenCL.so"]
};

/// Every function of OpenCL 1.0 to 3.1, oldest first.
const CORE_FUNCTIONS: &str = include_str!("entry_points.txt");

/// The loaded library. It stays loaded: drivers do not survive being unloaded.
pub(crate) struct Loader {
    pub path: String,
    pub(super) library: Library,
}

/// The process's loader. The first call finds it, and its outcome stands.
pub(crate) fn loader() -> Result<&'static Loader, &'static Error> {
    static LOADER: OnceLock<Result<Loader>> = OnceLock::new();
    LOADER.get_or_init(Loader::find).as_ref()
}

impl Loader {
    fn find() -> Result<Self> {
        let chosen = std::env::var_os(OVERRIDE).filter(|path| !path.is_empty());
        #[cfg(feature = "cache")]
        super::steady_settings::begin_watching(process_has_loader(chosen.as_deref()));
        if let Some(path) = chosen {
            return Self::open(&path).map_err(|reason| Error::NoLoader {
                reason: format!("{OVERRIDE} is set, and {reason}"),
            });
        }
        // `oclgrind PROGRAM` preloads its own library, and the system's crashes on its handles.
        if let Some(loader) = Self::in_process() {
            return Ok(loader);
        }
        let mut reasons = Vec::new();
        for name in NAMES {
            match Self::open(name.as_ref()) {
                Ok(loader) => return Ok(loader),
                Err(reason) => reasons.push(reason),
            }
        }
        Err(Error::NoLoader { reason: reasons.join("; ") })
    }

    fn open(name: &OsStr) -> Result<Self, String> {
        // SAFETY: this is the system's OpenCL library, or one that the user says is one.
        match unsafe { Library::new(name) } {
            Ok(library) => Ok(Self::new(library, name)),
            Err(error) => {
                let (name, cause) = (name.to_string_lossy(), error.source().unwrap_or(&error));
                let cause = cause.to_string();
                Err(if cause.contains(&*name) { cause } else { format!("{name}: {cause}") })
            }
        }
    }

    #[cfg(unix)]
    fn in_process() -> Option<Self> {
        let process: Library = libloading::os::unix::Library::this().into();
        let path = library_containing(symbol(&process, "clGetPlatformIDs")?)?;
        // SAFETY: the library is loaded already. Opening it again keeps it so, whoever closes it.
        std::mem::forget(unsafe { Library::new(&path) });
        Some(Self::new(process, &path))
    }

    /// Windows finds a loaded library by its name.
    #[cfg(not(unix))]
    fn in_process() -> Option<Self> {
        None
    }

    fn new(library: Library, name: &OsStr) -> Self {
        let path = symbol(&library, "clGetPlatformIDs").and_then(library_containing);
        let path = path.as_deref().unwrap_or(name).to_string_lossy().into_owned();
        Self { path, library }
    }

    /// The core entry points that the library lacks.
    pub fn unavailable_functions(&self) -> Vec<&'static str> {
        let is_missing = |function: &&str| symbol(&self.library, function).is_none();
        CORE_FUNCTIONS.split_whitespace().filter(is_missing).collect()
    }
}

/// Whether the program is linked to an OpenCL library, or another binding has opened one.
#[cfg(feature = "cache")]
fn process_has_loader(chosen: Option<&OsStr>) -> bool {
    let mut names = NAMES.iter().map(OsStr::new).chain(chosen);
    #[cfg(unix)]
    {
        use libloading::os::unix::{Library, RTLD_LAZY};

        // SAFETY: with this flag nothing is loaded, so no code runs.
        let is_loaded =
            |name| unsafe { Library::open(Some(name), RTLD_LAZY | libc::RTLD_NOLOAD) }.is_ok();
        symbol(&Library::this().into(), "clGetPlatformIDs").is_some() || names.any(is_loaded)
    }
    #[cfg(windows)]
    names.any(|name| libloading::os::windows::Library::open_already_loaded(name).is_ok())
}

pub(super) fn symbol(library: &Library, name: &str) -> Option<*mut c_void> {
    // SAFETY: any symbol has an address.
    let address = *unsafe { library.get::<*mut c_void>(name) }.ok()?;
    (!address.is_null()).then_some(address)
}

/// The path of the loaded library that holds an address, such as that of an OpenCL function.
#[cfg(unix)]
#[allow(clippy::not_unsafe_ptr_arg_deref, reason = "the address is only looked up")]
pub fn library_containing(address: *mut c_void) -> Option<std::ffi::OsString> {
    use std::os::unix::ffi::OsStrExt;

    // SAFETY: `dladdr` takes any address, and a name that it returns is a live C string.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let found = libc::dladdr(address, &mut info) != 0 && !info.dli_fname.is_null();
        found.then(|| OsStr::from_bytes(std::ffi::CStr::from_ptr(info.dli_fname).to_bytes()).into())
    }
}

/// The path of the loaded library that holds an address, such as that of an OpenCL function.
#[cfg(windows)]
#[allow(clippy::not_unsafe_ptr_arg_deref, reason = "the address is only looked up")]
pub fn library_containing(address: *mut c_void) -> Option<std::ffi::OsString> {
    use std::os::windows::ffi::OsStringExt;

    use windows_sys::Win32::System::LibraryLoader::{
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
        GetModuleFileNameW, GetModuleHandleExW,
    };

    const LONGEST_PATH: u32 = 1 << 15;
    const BY_ADDRESS: u32 =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;

    let (mut module, mut path) = (std::ptr::null_mut(), vec![0; LONGEST_PATH as usize]);
    // SAFETY: with that flag any address will do, and `path` has that much room.
    let length = unsafe {
        (!address.is_null() && GetModuleHandleExW(BY_ADDRESS, address.cast(), &mut module) != 0)
            .then(|| GetModuleFileNameW(module, path.as_mut_ptr(), LONGEST_PATH))?
    };
    (length > 0).then(|| OsStringExt::from_wide(&path[..length as usize]))
}
