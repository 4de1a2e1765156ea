//! Launches a rewritten kernel in the place of the program's own, and reads what its checks have found.
//!
//! Everything here that touches a device is ours alone: a queue, buffers and programs that the program
//! never sees. So its own objects answer queries as they would without us.

// Each module imports only from those above it.
mod substitutes;
mod tools;

mod bench;

mod shadows;

mod footprints;

mod bindings;

mod running;

mod launch;

use clprobe_layer::protocol::Function;

pub use self::launch::launch;
use super::host;
use crate::driver::Handle;

/// Catches up after any call of the program's. `object` is what the call has released, if anything.
pub fn after_call(function: Function, object: Handle) {
    // The call may have been a wait for a launch, after which the program may end at once.
    running::collect_ended();
    if matches!(function, Function::clReleaseMemObject | Function::clReleaseContext) {
        shadows::forget_ended();
    }
    if function == Function::clReleaseContext && !host::is_held(object) {
        bench::BENCHES.forget(object);
    }
}
