//! A capture: a folder that holds one launch. `docs/capture.md` describes it.

#![cfg_attr(
    not(all(target_os = "linux", target_env = "gnu")),
    allow(unused_imports, reason = "only Linux makes captures")
)]

// Each module imports only from those above it.
mod inside;

mod argument;

mod manifest;

mod folder;

pub use self::argument::{Access, Argument, Given, Image, Place, Shape};
pub use self::folder::{Capture, MANIFEST_FILE, hash_of};
pub use self::inside::Inside;
pub use self::manifest::{Block, Code, FORMAT, Manifest, Sealed, Unit};
