//! What observers are told of a command.

use std::fmt;

use cl_profile::{CommandKind, Fingerprint};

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
