use bytemuck::Pod;

use super::color::pixel_of;
use super::{BufferSlice, Color, Command, ImageRegion, Operation, Region, Sent, Submission};
use crate::error::{Error, Result, Status};
use crate::fault::Fault;
use crate::object::action::{Action, Area, Form};
use crate::object::memory::{ImageShape, Layout, View};
use crate::object::{Image, Queue};
use crate::types::ImageFormat;

const MAX_PATTERN_SIZE: usize = 128;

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
        let uses = [to.usage(view.memory)?];
        // SAFETY: the area is inside a live buffer.
        let fill = |area| unsafe { to.send(&Action::FillBuffer(&area, pattern), &uses) };
        fill(area).or_else(|error| match error.status() {
            // Fault::AlignmentIsOfHost
            Some(Status::MISALIGNED_SUB_BUFFER_OFFSET) => fill(view.memory.in_parent(area)),
            _ => Err(error),
        })
    }
}

impl<T: Pod> Operation for FillImage<'_, T> {
    fn submit(self, to: Submission<'_>) -> Result<Sent> {
        let Self { region, color } = self;
        let (view, device) = (region.view()?, to.queue.device());
        let format = view.memory.format()?;
        device.require_version("filling an image", 1, 2)?;
        let bits = color.bits_for(format.data_type).ok_or_else(|| {
            Error::InvalidInput(format!("{color:?} is not a color for {}", format.data_type))
        })?;
        if view.len() == 0 {
            return to.send_marker();
        }
        let (area, uses) = (view.area(), [to.usage(view.memory)?]);
        if matches!(view.layout, Layout::Image(ImageShape::Volume(_)))
            && device.facts().faults.has(Fault::VolumeFillBlocks)
        {
            return fill_slice_by_slice(to, &view, format, bits);
        } else if area.form == Form::Image {
            // SAFETY: the view is inside a live image.
            return unsafe { to.send(&Action::FillImage(&area, bits), &uses) };
        }
        // For `Fault::BufferImageIsBroken`, the area is one of the image's buffer.
        let pixel = pixel_of(bits, format).ok_or_else(|| {
            device.lacks("filling a buffer's image of this format", "a driver that survives it")
        })?;
        // SAFETY: the area is inside the live buffer that the image is made of.
        unsafe { to.send(&Action::FillBuffer(&area, &pixel), &uses) }
    }
}

/// Fills a scratch plane, and copies that into each slice of a volume.
fn fill_slice_by_slice<T: Pod>(
    to: Submission<'_>,
    volume: &View<'_, T>,
    format: ImageFormat,
    color: [u32; 4],
) -> Result<Sent> {
    let Area { memory, origin: [x, y, z], size: [width, height, depth], .. } = volume.area();
    let plane = Image::<T>::zeroed(to.queue.context(), format, [width, height])?;
    let from = &plane.view()?.area();
    let slices =
        Vec::from_iter((z..z + depth).map(|z| Area { origin: [x, y, z], memory, ..*from }));
    let copies = slices.iter().map(|into| Action::Copy { from, into });
    let steps = Vec::from_iter([Action::FillImage(from, color)].into_iter().chain(copies));
    // SAFETY: each area is inside the live volume or the plane.
    unsafe { to.send_chain(&steps, &[to.usage(volume.memory)?, plane.memory.usage()]) }
}
