//! Preloaded into wine, it keeps PoCL's LLVM from taking wine's signals.
//!
//! Wine ends a program's last threads with SIGQUIT. LLVM's handler lasts for one signal, so a
//! second one at the same time would kill the process.

use std::ptr::null;

const SA_RESETHAND: u32 = 1 << 31;

/// The start of glibc's `struct sigaction`.
#[repr(C)]
struct Action {
    handler: usize,
    mask: [u64; 16],
    flags: u32,
}

unsafe extern "C" {
    fn __sigaction(signal: i32, new: *const Action, old: *mut Action) -> i32;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigaction(signal: i32, new: *const Action, old: *mut Action) -> i32 {
    let lasts_once = unsafe { new.as_ref() }.is_some_and(|new| new.flags & SA_RESETHAND != 0);
    unsafe { __sigaction(signal, if lasts_once { null() } else { new }, old) }
}
