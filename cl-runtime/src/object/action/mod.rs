//! A command as plain data, and the call of the driver that it stands for.

mod call;
mod kind;

use std::cell::Cell;

use cl_profile::CommandKind;
use opencl_sys::{CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION, cl_map_flags};

pub(crate) use self::kind::{CommandInfo, HasFingerprint, LaunchInfo};
use crate::ffi::Raw;

/// Smaller transfers gain little from pinned memory.
const LARGE_BYTES: usize = 1 << 20;

/// What a command does. It has passed its checks, and owns nothing.
#[derive(Clone, Copy, Debug)]
pub(super) enum Action<'a> {
    /// The kernel's arguments have been set.
    Launch {
        kernel: Raw,
        name: &'a str,
        program: &'a dyn HasFingerprint,
        dimensions: u32,
        offset: Option<&'a [usize; 3]>,
        global: &'a [usize; 3],
        local: Option<&'a [usize; 3]>,
    },
    Read(&'a Area, HostArea),
    Write(&'a Area, HostArea),
    Copy {
        from: &'a Area,
        into: &'a Area,
    },
    FillBuffer(&'a Area, &'a [u8]),
    FillImage(&'a Area, [u32; 4]),
    Map {
        area: &'a Area,
        flags: cl_map_flags,
        reply: &'a Cell<HostArea>,
    },
    Unmap {
        area: &'a Area,
        host: HostArea,
        map_flags: cl_map_flags,
    },
    Marker,
    Barrier,
}

/// A part of a memory object. Along x, a buffer's counts bytes and an image's pixels.
#[derive(Clone, Copy, Debug)]
pub(super) struct Area {
    pub memory: Raw,
    pub form: Form,
    pub origin: [usize; 3],
    pub size: [usize; 3],
    pub bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    Range,
    Rect(Pitches),
    Image,
    /// A range of shared virtual memory, whose `memory` is its address.
    Svm,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Direction {
    Read,
    Write,
}

/// The host's side of an [`Area`].
#[derive(Clone, Copy, Debug)]
pub(super) struct HostArea {
    pub start: Raw,
    pub pitches: Pitches,
}

impl Area {
    /// A run of a buffer's bytes.
    pub fn range(memory: Raw, start: usize, bytes: usize) -> Self {
        Self { memory, form: Form::Range, origin: [start, 0, 0], size: [bytes, 1, 1], bytes }
    }

    /// One of the `count` layers of an array of lines, or of a range that holds them.
    pub fn layer(self, index: usize, count: usize) -> Self {
        let ([x, y, _], bytes) = (self.origin, self.bytes / count);
        match self.form {
            _ if count == 1 => self,
            Form::Image => {
                Self { origin: [x, y + index, 0], size: [self.size[0], 1, 1], bytes, ..self }
            }
            _ => Self::range(self.memory, x + index * bytes, bytes),
        }
    }

    fn svm_start(&self) -> Raw {
        Raw(self.memory.0.wrapping_byte_add(self.origin[0]))
    }
}

impl HostArea {
    pub const NULL: Self = Self::at(Raw::NULL);

    /// For a range, which has no pitches.
    pub const fn at(start: Raw) -> Self {
        Self { start, pitches: [0; 2] }
    }
}

/// The bytes from one row to the next, and from one slice to the next.
pub(super) type Pitches = [usize; 2];

impl<'a> Action<'a> {
    /// Whether it names an image, which a launch does only through its kernel.
    #[inline(always)]
    pub fn transfers_image(&self) -> bool {
        match self {
            Self::Read(area, _)
            | Self::Write(area, _)
            | Self::FillImage(area, _)
            | Self::Map { area, .. }
            | Self::Unmap { area, .. } => area.form == Form::Image,
            Self::Copy { from, into } => from.form == Form::Image || into.form == Form::Image,
            Self::Launch { .. } | Self::FillBuffer(..) | Self::Marker | Self::Barrier => false,
        }
    }

    /// Whether it is a map or an unmap that has nothing to copy.
    #[inline(always)]
    pub fn copies_nothing(&self) -> bool {
        matches!(
            self,
            Self::Map { flags: CL_MAP_WRITE_INVALIDATE_REGION, .. }
                | Self::Unmap { map_flags: CL_MAP_READ, .. }
        )
    }

    #[inline]
    pub fn info(&self, is_pinned: impl FnOnce(usize) -> bool) -> CommandInfo<'a> {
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
            Self::Read(area, _) => {
                of(Kind::Read, area, ["read buffer", "read buffer rect", "read image", "read svm"])
            }
            Self::Write(area, _) => of(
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
        let is_pageable = match *self {
            Self::Read(_, host) | Self::Write(_, host) => {
                size >= LARGE_BYTES && !is_pinned(host.start.0.addr())
            }
            _ => false,
        };
        CommandInfo { kind, name, size, launch, is_pageable }
    }
}
