//! The profiler calls of libcuda. They answer with the statuses in `WITH_CUDA_STAND_IN`, then with 0.

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicUsize, Ordering};

fn answer(call: &str) -> i32 {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    println!("called {call}");
    let statuses = std::env::var("WITH_CUDA_STAND_IN").unwrap();
    let status = statuses.split_whitespace().nth(CALLS.fetch_add(1, Ordering::Relaxed));
    status.map_or(0, |status| status.parse().unwrap())
}

#[unsafe(no_mangle)]
extern "system" fn cuProfilerStart() -> i32 {
    answer("start")
}

#[unsafe(no_mangle)]
extern "system" fn cuProfilerStop() -> i32 {
    answer("stop")
}

#[unsafe(no_mangle)]
extern "system" fn cuProfilerInitialize(config: *const c_char, output: *const c_char, mode: i32) -> i32 {
    // SAFETY: the caller passes two C strings.
    let [config, output] = [config, output].map(|path| unsafe { CStr::from_ptr(path) }.to_string_lossy());
    answer(&format!("initialize {config} {output} {mode}"))
}

/// A thread called `other` has a context of its own.
#[unsafe(no_mangle)]
extern "system" fn cuCtxGetCurrent(context: &mut usize) -> i32 {
    *context = if is_other_thread() { 2 } else { 1 };
    0
}

#[cfg(unix)]
fn is_other_thread() -> bool {
    unsafe extern "C" {
        fn pthread_self() -> usize;
        fn pthread_getname_np(thread: usize, name: &mut [u8; 64], room: usize) -> i32;
    }
    let mut name = [0; 64];
    // SAFETY: there is that much room.
    unsafe { pthread_getname_np(pthread_self(), &mut name, 64) };
    name.starts_with(b"other\0")
}

#[cfg(windows)]
fn is_other_thread() -> bool {
    #[link(name = "kernel32", kind = "raw-dylib")]
    unsafe extern "system" {
        fn GetCurrentThread() -> usize;
        fn GetThreadDescription(thread: usize, name: &mut *const u16) -> i32;
    }
    let mut name = std::ptr::null();
    // SAFETY: the name ends in a NUL, where the comparison stops.
    unsafe {
        GetThreadDescription(GetCurrentThread(), &mut name) >= 0
            && "other\0".encode_utf16().enumerate().all(|(at, unit)| *name.add(at) == unit)
    }
}
