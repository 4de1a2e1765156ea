use bytemuck::Pod;

use super::{BufferSlice, Command, ImageRegion, Operation, Region, Sent, Submission};
use crate::error::Result;
use crate::object::Queue;
use crate::object::action::Action;
use crate::object::memory::View;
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
        self.command(FillBuffer { view: region.into().view(), value })
    }

    /// Sets every pixel of an image or a region. Needs OpenCL 1.2.
    pub fn fill_image<'a, T: Pod>(
        &'a self,
        region: impl Into<ImageRegion<'a, T>>,
        color: Color,
    ) -> Command<'a, impl Operation> {
        self.command(FillImage { region: region.into(), color })
    }
}

struct FillBuffer<'a, T> {
    view: Result<View<'a, T>>,
    value: T,
}

struct FillImage<'a, T> {
    region: ImageRegion<'a, T>,
    color: Color,
}

impl<T: Pod> Operation for FillBuffer<'_, T> {
    fn submit(self, to: Submission<'_>) -> Result<Sent> {
        let (view, size) = (self.view?, size_of::<T>());
        to.queue.device().require_version("filling a buffer", 1, 2)?;
        ensure!(
            size.is_power_of_two() && size <= MAX_PATTERN_SIZE,
            "OpenCL cannot fill with an element of {size} bytes: write the buffer instead"
        );
        if view.len() == 0 {
            return to.send_marker();
        }
        let (area, pattern) = (view.area(), bytemuck::bytes_of(&self.value));
        // SAFETY: the view is inside a live buffer.
        unsafe { to.send(&Action::FillBuffer(&area, pattern), &[to.usage(view.memory)?]) }
    }
}

impl<T: Pod> Operation for FillImage<'_, T> {
    fn submit(self, to: Submission<'_>) -> Result<Sent> {
        let Self { region, color } = self;
        let channel = region.image().format()?.data_type;
        let (view, bits) = (region.view()?, color.bits_for(channel));
        to.queue.device().require_version("filling an image", 1, 2)?;
        ensure!(bits.is_some(), "{color:?} is not a color for {channel}");
        if view.len() == 0 {
            return to.send_marker();
        }
        let (area, bits) = (view.area(), bits.unwrap_or_default());
        // SAFETY: the view is inside a live image.
        unsafe { to.send(&Action::FillImage(&area, bits), &[to.usage(view.memory)?]) }
    }
}
