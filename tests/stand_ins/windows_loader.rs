//! A loader for the fake driver, which wine's own cannot load. It reads `OCL_ICD_FILENAMES` alone.

#![allow(non_snake_case)]

use std::ffi::c_char;
use std::os::windows::ffi::OsStrExt;
use std::sync::LazyLock;

type List = extern "system" fn(u32, &mut usize, usize) -> i32;
type Find = extern "system" fn(*const c_char) -> Option<List>;

unsafe extern "system" {
    fn LoadLibraryW(file: *const u16) -> usize;
    fn GetProcAddress(library: usize, name: *const c_char) -> Option<Find>;
}

/// By which `clprobe` knows a loader that has another name than `OpenCL.dll`.
#[unsafe(no_mangle)]
static VENDORS_KEY: [u8; 32] = *b"SOFTWARE\\Khronos\\OpenCL\\Vendors\0";

static PLATFORMS: LazyLock<Vec<usize>> = LazyLock::new(|| {
    let platform_of = |file: std::path::PathBuf| unsafe {
        let file = Vec::from_iter(file.as_os_str().encode_wide().chain([0]));
        let library = Some(LoadLibraryW(file.as_ptr())).filter(|library| *library != 0)?;
        let find = GetProcAddress(library, c"clGetExtensionFunctionAddress".as_ptr())?;
        let mut platform = 0;
        (find(c"clIcdGetPlatformIDsKHR".as_ptr())?(1, &mut platform, 0) == 0).then_some(platform)
    };
    let files = std::env::var_os("OCL_ICD_FILENAMES").unwrap_or_default();
    std::env::split_paths(&files).filter_map(platform_of).collect()
});

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetPlatformIDs(room: u32, out: *mut usize, count: Option<&mut u32>) -> i32 {
    count.into_iter().for_each(|count| *count = PLATFORMS.len() as u32);
    for (index, platform) in PLATFORMS.iter().take(room as usize).enumerate() {
        unsafe { *out.add(index) = *platform };
    }
    0
}

/// Each passes on as many words as the longest function has, to a slot of an object's table.
macro_rules! forward {
    ($($slot:literal $name:ident)*) => {
        $(forward!(@ $slot $name(a b c d e f) a);)*
    };
    (@ $slot:literal $name:ident($($word:ident)*) $object:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name($($word: *const usize),*) -> usize {
            unsafe {
                let table = *$object as *const extern "system" fn($($word: *const usize),*) -> usize;
                (*table.add($slot))($($word),*)
            }
        }
    };
}

forward!(@ 4 clCreateContext(a b devices d e f) (*devices as *const usize));
forward! {
    1 clGetPlatformInfo 2 clGetDeviceIDs 3 clGetDeviceInfo 7 clReleaseContext 9 clCreateCommandQueue
    26 clCreateProgramWithSource 29 clReleaseProgram 30 clBuildProgram 33 clGetProgramBuildInfo
}
