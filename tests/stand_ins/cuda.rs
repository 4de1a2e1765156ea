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
    let name = std::fs::read_to_string("/proc/thread-self/comm").unwrap();
    *context = if name.trim() == "other" { 2 } else { 1 };
    0
}
