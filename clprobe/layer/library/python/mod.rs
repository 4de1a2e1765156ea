//! Finds the line of Python that a thread is running, for the site of its OpenCL call.
//!
//! Bindings release the GIL around their calls, so no function that needs it can be used. But a thread
//! that is inside a C function is the only one that may change its own frames. So the layer reads them
//! as plain memory, with the offsets of each version of CPython.

// Each module imports only from those above it.
mod line_table;
mod origin;

mod layout;

mod interpreter;

mod recent;

pub use self::interpreter::{Interpreter, Line, prepare};
pub use self::origin::is_installed;
pub use self::recent::RecentLines;
