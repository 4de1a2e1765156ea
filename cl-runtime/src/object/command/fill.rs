use std::iter::once;

use bytemuck::Pod;

use super::{BufferSlice, Command, ImageRegion, Operation, Region};
use crate::ffi;
use crate::object::Queue;
use crate::object::queue::{CommandInfo, CommandKind, Submission};
use crate::types::ChannelType;

const MAX_PATTERN_SIZE: usize = 128;

/// Red, green, blue and alpha, in the number type that kernels read from the image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Color {
    /// For normalised and floating-point channels.
    Float([f32; 4]),
    /// For `SIGNED_INT*` channels.
    Int([i32; 4]),
    /// For `UNSIGNED_INT*` channels.
    Uint([u32; 4]),
}

impl Color {
    fn bits_for(self, channel: ChannelType) -> Option<[u32; 4]> {
        use ChannelType as T;
        let is_signed = matches!(channel, T::SIGNED_INT8 | T::SIGNED_INT16 | T::SIGNED_INT32);
        let is_unsigned =
            matches!(channel, T::UNSIGNED_INT8 | T::UNSIGNED_INT16 | T::UNSIGNED_INT32);
        match self {
            Self::Float(color) => (!is_signed && !is_unsigned).then(|| color.map(f32::to_bits)),
            Self::Int(color) => is_signed.then(|| color.map(i32::cast_unsigned)),
            Self::Uint(color) => is_unsigned.then_some(color),
        }
    }
}

impl Queue {
    /// Sets every element of a buffer or a slice. Needs OpenCL 1.2, and an element whose size is a
    /// power of two up to 128 bytes.
    pub fn fill<'a, T: Pod>(
        &'a self,
        region: impl Into<BufferSlice<'a, T>>,
        value: T,
    ) -> Command<'a, impl Operation> {
        let view = region.into().view();
        self.command(move |to: Submission<'_>| {
            let (view, size) = (view?, size_of::<T>());
            self.device().require_version("filling a buffer", 1, 2)?;
            ensure!(
                size.is_power_of_two() && size <= MAX_PATTERN_SIZE,
                "OpenCL cannot fill with an element of {size} bytes: write the buffer instead"
            );
            if view.len() == 0 {
                return to.send_marker();
            }
            let command =
                CommandInfo { kind: CommandKind::Fill, name: "fill buffer", size: view.bytes() };
            // SAFETY: the view is inside a live buffer, and the driver copies the pattern at once.
            to.send(command, once(&**view.memory), |to| unsafe {
                let pattern = (&raw const value).cast();
                ffi::clEnqueueFillBuffer(
                    to,
                    view.memory.raw(),
                    pattern,
                    size,
                    view.offset(),
                    view.bytes(),
                )
            })
        })
    }

    /// Sets every pixel of an image or a region. Needs OpenCL 1.2.
    pub fn fill_image<'a, T: Pod>(
        &'a self,
        region: impl Into<ImageRegion<'a, T>>,
        color: Color,
    ) -> Command<'a, impl Operation> {
        let region = region.into();
        self.command(move |to: Submission<'_>| {
            let channel = region.image().format()?.data_type;
            let (view, bits) = (region.view()?, color.bits_for(channel));
            self.device().require_version("filling an image", 1, 2)?;
            ensure!(bits.is_some(), "{color:?} is not a color for {channel}");
            if view.len() == 0 {
                return to.send_marker();
            }
            let command =
                CommandInfo { kind: CommandKind::Fill, name: "fill image", size: view.bytes() };
            // SAFETY: the view is inside a live image, and the driver copies the color at once.
            to.send(command, once(&**view.memory), |to| unsafe {
                let (color, grid) = (bits.unwrap_or_default(), &view.grid);
                ffi::clEnqueueFillImage(to, view.memory.raw(), &color, &grid.origin, &grid.size)
            })
        })
    }
}
