//! What it takes to launch a kernel of ours in the place of the program's own.

// Each module imports only from those above it.
mod by_context;
mod device;
mod questions;

mod built;

pub use self::built::{Built, Given};
pub use self::by_context::ByContext;
pub use self::device::{Device, Owned};
pub use self::questions::ask_tool;
