//! Launches a rewritten kernel in the place of the program's own, and reads what its checks have found.
//!
//! Everything here that touches a device is ours alone: a queue, buffers and programs that the program
//! never sees. So its own objects answer queries as they would without us.

// Each module imports only from those above it.
mod device;

mod built;

mod substitutes;
mod tools;

mod bench;

mod shadows;

mod footprints;

mod bindings;

mod running;

mod launch;

pub use self::bench::forget_context;
pub use self::launch::launch;
pub use self::running::collect_ended;
