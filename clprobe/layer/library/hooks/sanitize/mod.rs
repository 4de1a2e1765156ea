//! For `clprobe sanitize`: checks the host's calls, and launches checked kernels in the place of the
//! program's own.

// Each module imports only from those above it.
mod host;

mod kernels;

pub use self::host::{is_on, set_callback};
pub use self::kernels::launch;
use super::arguments::Arguments;
use crate::driver::Handle;

/// Checks a call, which `pass` hands to the rest of the layer.
#[cold]
pub unsafe fn watch<A: Arguments>(it: A, pass: impl Fn(A) -> A::Output) -> A::Output {
    // SAFETY: the arguments are the program's.
    let output = unsafe { host::watch(it, pass) };
    kernels::after_call(A::FUNCTION, Handle::at(it.named("object").unwrap_or(0) as usize));
    output
}
