//! A capture: a folder that holds one launch. `docs/capture.md` describes it.

// Each module imports only from those above it.
mod inside;

mod argument;

mod manifest;

mod folder;

pub use self::argument::{Access, Argument, Given, Image, Place, Shape};
#[cfg_attr(
    not(all(target_os = "linux", target_env = "gnu")),
    allow(unused_imports, reason = "only Linux makes captures")
)]
pub use self::folder::{Capture, MANIFEST_FILE, hash_of};
pub use self::inside::Inside;
#[cfg_attr(
    not(all(target_os = "linux", target_env = "gnu")),
    allow(unused_imports, reason = "only Linux makes captures")
)]
pub use self::manifest::{Block, Code, FORMAT, Manifest, Sealed, Unit};
