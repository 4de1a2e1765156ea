//! An ICD loader that acts as the build of Khronos's in NVIDIA's CUDA toolkit does. It ignores layers,
//! cuts `OCL_ICD_FILENAMES` in place, and puts no slash after a folder. The drivers behind it are real.
//!
//! It also loads `BUILT_IN_DRIVER`, as loaders do that come with a driver of their own.

#![allow(non_snake_case)]

use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::transmute;
use std::sync::{LazyLock, Mutex};

unsafe extern "C" {
    fn getenv(name: *const c_char) -> *mut c_char;
    fn strsep(rest: &mut *mut c_char, separators: *const c_char) -> *mut c_char;
    fn dlopen(file: *const c_char, flags: i32) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    fn dlclose(library: *mut c_void) -> i32;
}

type List = extern "system" fn(u32, &mut usize, usize) -> i32;
type Find = extern "system" fn(*const c_char) -> Option<List>;

/// The function that each driver exports.
static LOOKUPS: Mutex<Vec<Find>> = Mutex::new(Vec::new());

unsafe fn platform_of(file: *const c_char) -> Option<usize> {
    unsafe {
        let library = Some(dlopen(file, 2)).filter(|library| !library.is_null())?;
        let find: Option<Find> = transmute(dlsym(library, c"clGetExtensionFunctionAddress".as_ptr()));
        let Some(list) = find.and_then(|find| find(c"clIcdGetPlatformIDsKHR".as_ptr())) else {
            dlclose(library);
            return None;
        };
        LOOKUPS.lock().unwrap().extend(find);
        let mut platform = 0;
        (list(1, &mut platform, 0) == 0).then_some(platform)
    }
}

/// With a NUL before it too, as a C compiler lays strings out.
static OWN_FOLDER: [u8; 22] = *b"\0/etc/OpenCL/vendors/\0";

static PLATFORMS: LazyLock<Vec<usize>> = LazyLock::new(|| unsafe {
    let (mut libraries, mut rest) = (Vec::new(), getenv(c"OCL_ICD_FILENAMES".as_ptr()));
    while !rest.is_null() {
        libraries.push(CStr::from_ptr(strsep(&mut rest, c":".as_ptr())).to_owned());
    }
    let own_folder = CStr::from_bytes_until_nul(&OWN_FOLDER[1..]).unwrap().to_str().unwrap();
    let folder = std::env::var("OCL_ICD_VENDORS").unwrap_or(own_folder.into());
    for file in std::fs::read_dir(&folder).into_iter().flatten() {
        let path = format!("{folder}{}", file.unwrap().file_name().display());
        if let Some(text) = std::fs::read_to_string(&path).ok().filter(|_| path.ends_with(".icd")) {
            libraries.extend(CString::new(text.strip_suffix('\n').unwrap_or(&text)));
        }
    }
    libraries.extend(std::env::var("BUILT_IN_DRIVER").map(|name| CString::new(name).unwrap()));
    let mut platforms = Vec::new();
    for platform in libraries.iter().filter_map(|library| platform_of(library.as_ptr())) {
        if !platforms.contains(&platform) {
            platforms.push(platform);
        }
    }
    platforms
});

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetPlatformIDs(room: u32, out: *mut usize, count: Option<&mut u32>) -> i32 {
    count.into_iter().for_each(|count| *count = PLATFORMS.len() as u32);
    for (index, platform) in PLATFORMS.iter().take(room as usize).enumerate() {
        unsafe { *out.add(index) = *platform };
    }
    0
}

#[unsafe(no_mangle)]
extern "system" fn clGetExtensionFunctionAddress(name: *const c_char) -> Option<List> {
    LOOKUPS.lock().unwrap().iter().find_map(|find| find(name))
}

/// Each passes on as many words as the longest function has, to a slot of an object's table.
macro_rules! forward {
    ($($slot:literal $name:ident)*) => {
        $(forward!(@ $slot $name(a b c d e f g h i j k l m n) a);)*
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
forward!(@ 41 clWaitForEvents(count events) (*events as *const usize));
forward! {
    1 clGetPlatformInfo 2 clGetDeviceIDs 3 clGetDeviceInfo 7 clReleaseContext 9 clCreateCommandQueue
    11 clReleaseCommandQueue 12 clGetCommandQueueInfo 14 clCreateBuffer 18 clReleaseMemObject
    26 clCreateProgramWithSource 29 clReleaseProgram 30 clBuildProgram 32 clGetProgramInfo
    34 clCreateKernel 37 clReleaseKernel 38 clSetKernelArg 39 clGetKernelInfo
    40 clGetKernelWorkGroupInfo 42 clGetEventInfo 43 clRetainEvent 44 clReleaseEvent
    45 clGetEventProfilingInfo 46 clFlush 47 clFinish 48 clEnqueueReadBuffer 49 clEnqueueWriteBuffer
    59 clEnqueueNDRangeKernel 101 clGetKernelArgInfo 102 clEnqueueFillBuffer
    105 clEnqueueMarkerWithWaitList
    84 clCreateUserEvent 85 clSetUserEventStatus 107 clGetExtensionFunctionAddressForPlatform
    123 clCreateCommandQueueWithProperties
}
