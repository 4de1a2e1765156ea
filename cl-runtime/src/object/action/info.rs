//! What observers are told of a command.

use std::fmt;

use cl_profile::{CommandKind, Fingerprint};

use super::{Action, Area, Direction, Form};

/// Smaller transfers gain little from pinned memory.
const LARGE_BYTES: usize = 1 << 20;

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

impl<'a> Action<'a> {
    pub(in crate::object) fn info(&self, is_pinned: impl FnOnce(usize) -> bool) -> CommandInfo<'a> {
        use CommandKind as Kind;
        let of = |kind, area: &Area, [range, rect, image, svm]: [&'static str; 4]| {
            let name = match area.form {
                Form::Range => range,
                Form::Rect(_) => rect,
                Form::Image => image,
                Form::Svm => svm,
            };
            (kind, name, area.bytes)
        };
        let (kind, name, size) = match *self {
            Self::Launch { name, global, .. } => {
                (Kind::Kernel, name, global.iter().copied().fold(1, usize::wrapping_mul))
            }
            Self::Transfer(Direction::Read, area, _) => {
                of(Kind::Read, area, ["read buffer", "read buffer rect", "read image", "read svm"])
            }
            Self::Transfer(Direction::Write, area, _) => of(
                Kind::Write,
                area,
                ["write buffer", "write buffer rect", "write image", "write svm"],
            ),
            Self::Copy {
                from: Area { form: Form::Image, bytes, .. },
                into: Area { form: Form::Image, .. },
            } => (Kind::Copy, "copy image", *bytes),
            Self::Copy { from, into: Area { form: Form::Image, .. } } => {
                (Kind::Copy, "copy buffer to image", from.bytes)
            }
            Self::Copy { from, into: Area { form: Form::Rect(_), .. } } => {
                (Kind::Copy, "copy buffer rect", from.bytes)
            }
            Self::Copy { from, .. } => of(
                Kind::Copy,
                from,
                ["copy buffer", "copy buffer rect", "copy image to buffer", "copy svm"],
            ),
            Self::FillBuffer(area, _) | Self::FillImage(area, _) => {
                of(Kind::Fill, area, ["fill buffer", "fill buffer", "fill image", "fill svm"])
            }
            Self::Map { area, .. } => {
                of(Kind::Map, area, ["map buffer", "map buffer", "map image", "map svm"])
            }
            Self::Unmap { area, .. } => {
                of(Kind::Unmap, area, ["unmap", "unmap", "unmap", "unmap svm"])
            }
            Self::Marker => (Kind::Sync, "marker", 0),
            Self::Barrier => (Kind::Sync, "barrier", 0),
        };
        let launch = match *self {
            Self::Launch { dimensions, global, local, program, .. } => {
                let used = |sizes: &'a [usize; 3]| &sizes[..dimensions as usize];
                Some(LaunchInfo { global: used(global), local: local.map(used), program })
            }
            _ => None,
        };
        let is_pageable = matches!(*self, Self::Transfer(_, _, host)
            if size >= LARGE_BYTES && !is_pinned(host.start.0.addr()));
        CommandInfo { kind, name, size, launch, is_pageable }
    }
}
