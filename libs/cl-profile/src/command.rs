//! The terms that describe a command, both while it is recorded and in a profile.

use std::fmt;

use crate::collect::digest;

/// Identifies one build of a program. It is the same in every run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fingerprint {
    /// The FNV-1a hash of the source, a zero byte and the build options.
    pub hash: u64,
    /// The first 200 characters of the options, without `-cl-kernel-arg-info`, which the runtime
    /// and the tracer add by themselves.
    pub options: String,
}

impl Fingerprint {
    const LONGEST_OPTIONS: usize = 200;

    /// The fingerprint of a build of `source` with `options`. For a program from binaries, `source`
    /// is their [`digest`] in little-endian bytes, and for a linked program its parts' hashes.
    pub fn new(source: &[u8], options: &str) -> Self {
        let hash = digest([source, options.as_bytes()]);
        let options = options.replace("-cl-kernel-arg-info", "");
        Self { hash, options: options.trim().chars().take(Self::LONGEST_OPTIONS).collect() }
    }
}

/// What a command does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum CommandKind {
    /// Runs a kernel.
    Kernel,
    /// Moves data from the device to the host.
    Read,
    /// Moves data from the host to the device.
    Write,
    /// Moves data on the device.
    Copy,
    /// Repeats a value over memory.
    Fill,
    /// Maps memory for the host.
    Map,
    /// Ends a mapping.
    Unmap,
    /// Only orders other commands: a marker or a barrier.
    Sync,
}

impl CommandKind {
    /// Every kind, in the order of their declaration.
    pub const ALL: [Self; 8] = {
        use CommandKind::*;
        [Kernel, Read, Write, Copy, Fill, Map, Unmap, Sync]
    };

    /// The name in files and settings, such as `kernel`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kernel => "kernel",
            Self::Read => "read",
            Self::Write => "write",
            Self::Copy => "copy",
            Self::Fill => "fill",
            Self::Map => "map",
            Self::Unmap => "unmap",
            Self::Sync => "sync",
        }
    }
}

impl fmt::Display for CommandKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
