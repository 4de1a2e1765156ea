//! What observers are told of a command.

use std::fmt;

use crate::types::CommandType;

#[derive(Clone, Copy, Debug)]
pub(crate) struct CommandInfo<'a> {
    pub kind: CommandKind,
    /// The kernel's name, or a name such as `read buffer`.
    pub name: &'a str,
    /// A kernel's work-items, or the bytes that another command covers.
    pub size: usize,
    pub launch: Option<LaunchInfo<'a>>,
    /// Whether it is a large transfer whose host memory is not pinned.
    pub is_pageable: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LaunchInfo<'a> {
    pub global: &'a [usize],
    pub local: Option<&'a [usize]>,
    pub program: &'a dyn HasFingerprint,
}

/// A program, which is asked for its source only if a profiler wants to know.
pub(crate) trait HasFingerprint: fmt::Debug {
    fn fingerprint(&self) -> &Fingerprint;
}

/// What tells one build of a kernel from another, in any run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fingerprint {
    /// FNV-1a of the source, a zero and the options.
    pub hash: u64,
    /// The start of the options, without the one that this crate adds.
    pub options: String,
}

impl Fingerprint {
    const LONGEST_OPTIONS: usize = 200;

    /// From the hash that another process has made.
    pub fn with_hash(hash: u64, options: &str) -> Self {
        let options = options.replace("-cl-kernel-arg-info", "");
        Self { hash, options: options.trim().chars().take(Self::LONGEST_OPTIONS).collect() }
    }

    /// A program from a binary has no source.
    pub fn new(source: &[u8], options: &str) -> Self {
        let bytes = source.iter().chain(&[0]).chain(options.as_bytes());
        let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
        Self::with_hash(bytes.fold(0xcbf2_9ce4_8422_2325, step), options)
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
    pub(crate) const ALL: [Self; 8] = {
        use CommandKind::*;
        [Kernel, Read, Write, Copy, Fill, Map, Unmap, Sync]
    };

    /// The kind of an event's command, by its `CL_EVENT_COMMAND_TYPE`.
    pub(crate) fn of(command: CommandType) -> Self {
        use CommandType as T;
        match command {
            T::NDRANGE_KERNEL | T::TASK | T::NATIVE_KERNEL | T::COMMAND_BUFFER_KHR => Self::Kernel,
            T::READ_BUFFER | T::READ_BUFFER_RECT | T::READ_IMAGE => Self::Read,
            T::WRITE_BUFFER | T::WRITE_BUFFER_RECT | T::WRITE_IMAGE => Self::Write,
            T::COPY_BUFFER | T::COPY_BUFFER_RECT | T::COPY_IMAGE | T::SVM_MEMCPY => Self::Copy,
            T::COPY_IMAGE_TO_BUFFER | T::COPY_BUFFER_TO_IMAGE => Self::Copy,
            T::MIGRATE_MEM_OBJECTS | T::SVM_MIGRATE_MEM => Self::Copy,
            T::FILL_BUFFER | T::FILL_IMAGE | T::SVM_MEMFILL => Self::Fill,
            T::MAP_BUFFER | T::MAP_IMAGE | T::SVM_MAP => Self::Map,
            T::UNMAP_MEM_OBJECT | T::SVM_UNMAP => Self::Unmap,
            _ => Self::Sync,
        }
    }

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
