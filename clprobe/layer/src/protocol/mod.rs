//! What the layer and the tool agree on.
//!
//! The tool makes a folder with the layer and a [`Plan`]. Each traced process adds a file that holds
//! one [`Segment`], and keeps that file locked for as long as the process lives. The process's threads
//! write [`records`] to the segment's chunks, and the tool reads them there.

// Each module imports only from those above it.
#[macro_use]
mod calls;
pub mod capture;
pub mod compare;
mod environment;
pub mod note;
pub mod records;

pub mod substitute;

mod function;
pub mod replace;
pub mod sanitize;

mod plan;

mod segment;

pub use self::environment::*;
pub use self::function::{Function, ObjectKind, Role};
pub use self::plan::{PLAN_FILE, Plan};
pub use self::records::{HostNs, MAX_SITES};
pub use self::segment::*;
