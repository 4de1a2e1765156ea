//! A command as plain data, and the call of the driver that it stands for.

mod call;
#[cfg(feature = "profiler")]
mod info;

use std::cell::Cell;

use opencl_sys::{CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION, cl_map_flags};

#[cfg(feature = "profiler")]
pub(crate) use self::info::{CommandInfo, HasFingerprint};
use crate::ffi::Raw;

/// What a command does. It has passed its checks, and owns nothing.
#[derive(Clone, Copy, Debug)]
pub(super) enum Action<'a> {
    /// The kernel's arguments have been set.
    Launch {
        kernel: Raw,
        #[cfg(feature = "profiler")]
        name: &'a str,
        #[cfg(feature = "profiler")]
        program: &'a dyn HasFingerprint,
        dimensions: u32,
        offset: Option<&'a [usize; 3]>,
        global: &'a [usize; 3],
        local: Option<&'a [usize; 3]>,
    },
    Transfer(Direction, &'a Area, HostArea),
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
#[derive(Clone, Copy, Debug, PartialEq)]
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

impl Action<'_> {
    /// Whether it names an image, which a launch does only through its kernel.
    #[inline(always)]
    pub fn transfers_image(&self) -> bool {
        match self {
            Self::Transfer(_, area, _)
            | Self::FillImage(area, _)
            | Self::Map { area, .. }
            | Self::Unmap { area, .. } => area.form == Form::Image,
            Self::Copy { from, into } => from.form == Form::Image || into.form == Form::Image,
            Self::Launch { .. } | Self::FillBuffer(..) | Self::Marker | Self::Barrier => false,
        }
    }

    /// The area that a write, a fill or a copy replaces.
    pub fn target(&self) -> Option<&Area> {
        match *self {
            Self::Transfer(Direction::Write, area, _)
            | Self::FillBuffer(area, _)
            | Self::FillImage(area, _)
            | Self::Copy { into: area, .. } => Some(area),
            _ => None,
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
}
