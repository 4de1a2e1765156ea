//! The memory that a launch's arguments reach, as blocks: arguments that overlap share one.

use std::ops::Range;

use super::json;
use super::refusal::Refusal;
use crate::driver::{self, Handle, Query, Table};
use crate::hooks::parents::{BUFFER, parent_of, place_of};

const IMAGE_2D: u32 = 0x10f1;
const IMAGE_3D: u32 = 0x10f2;
const IMAGE_2D_ARRAY: u32 = 0x10f3;
const IMAGE_1D: u32 = 0x10f4;
const IMAGE_1D_ARRAY: u32 = 0x10f5;
const IMAGE_1D_BUFFER: u32 = 0x10f6;

pub const WRITE_ONLY: u64 = 1 << 1;
pub const READ_ONLY: u64 = 1 << 2;

/// The memory that one argument reaches.
#[derive(Clone)]
pub struct View {
    /// The object that the view's bytes are copied from.
    pub from: Source,
    /// The object that owns the memory. `range` is where in that object the view lies.
    pub root: Handle,
    pub range: Range<usize>,
    /// Whether the view's bytes lie in the root just as they do in a file.
    is_plain: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Buffer(Handle),
    /// An image, the bytes of one pixel, and the image's size as a region.
    Image(Handle, usize, [usize; 3]),
}

pub struct Block {
    pub root: Handle,
    pub range: Range<usize>,
    /// The views that together cover the block.
    pub views: Vec<View>,
}

/// The name of an image's shape, and its size in pixels along each axis and then in layers.
pub unsafe fn layout_of(driver: &Table, image: Handle) -> Option<(&'static str, Vec<usize>)> {
    let queries =
        [driver::IMAGE_WIDTH, driver::IMAGE_HEIGHT, driver::IMAGE_DEPTH, driver::IMAGE_LAYERS];
    // SAFETY: the caller vouches for the image.
    let (kind, [width, height, depth, layers]) = unsafe {
        (
            driver.number(image, driver::MEM_TYPE)?,
            queries.map(|it| driver.number(image, it).unwrap_or(0)),
        )
    };
    Some(match kind {
        IMAGE_1D => ("image1d", vec![width]),
        IMAGE_1D_BUFFER => ("image1d_buffer", vec![width]),
        IMAGE_1D_ARRAY => ("image1d_array", vec![width, layers]),
        IMAGE_2D => ("image2d", vec![width, height]),
        IMAGE_2D_ARRAY => ("image2d_array", vec![width, height, layers]),
        IMAGE_3D => ("image3d", vec![width, height, depth]),
        _ => return None,
    })
}

impl View {
    pub unsafe fn of_buffer(driver: &Table, buffer: Handle) -> Option<Self> {
        // SAFETY: the caller vouches for the buffer.
        let ((root, start), size) =
            unsafe { (place_of(driver, buffer), driver.number(buffer, driver::MEM_SIZE)?) };
        let range = start..start.checked_add(size).filter(|_| size > 0)?;
        Some(Self { from: Source::Buffer(buffer), root, range, is_plain: true })
    }

    /// The view of an image, and the image's description as JSON.
    pub unsafe fn of_image(driver: &Table, image: Handle) -> Result<(Self, String), Refusal> {
        // SAFETY: the caller vouches for the image, which keeps its parent alive.
        unsafe {
            let size = |query: Query<usize>| driver.number(image, query).unwrap_or(0);
            let count = |query: Query<u32>| driver.number(image, query).unwrap_or(0);
            if count(driver::IMAGE_MIP_LEVELS) > 1 || count(driver::IMAGE_SAMPLES) > 1 {
                return Err("is an image with mipmaps or several samples".into());
            }
            let (shape, sizes) =
                layout_of(driver, image).ok_or("is an image of an unknown type")?;
            let pixel = size(driver::IMAGE_ELEMENT_SIZE);
            let bytes = sizes.iter().try_fold(pixel, |bytes, size| bytes.checked_mul(*size));
            let format = driver.number(image, driver::IMAGE_FORMAT);
            let (Some(bytes @ 1..), Some([order, channel_type])) = (bytes, format) else {
                return Err("is an image that the driver does not describe".into());
            };

            let is_buffer = |it: &Handle| driver.number(*it, driver::MEM_TYPE) == Some(BUFFER);
            let is_tight = sizes.len() == 1 || size(driver::IMAGE_ROW_PITCH) == sizes[0] * pixel;
            let buffer = parent_of(driver, image).filter(|it| is_tight && is_buffer(it));
            let region = std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1));
            let from = buffer.map_or(Source::Image(image, pixel, region), Source::Buffer);
            let (root, start) = place_of(driver, image);
            let range = start..start.saturating_add(bytes);
            let description = json::object(&[
                ("shape", &json::text(shape)),
                ("size", &json::list(sizes.iter().map(usize::to_string))),
                ("order", &order),
                ("channel_type", &channel_type),
                ("access", &access_of(driver, image)),
            ]);
            Ok((Self { from, root, range, is_plain: buffer.is_some() }, description))
        }
    }

    /// Whether the two views share memory in a way that a replay could not reproduce.
    pub fn is_tangled_with(&self, other: &Self) -> bool {
        self.root == other.root && self.from != other.from && !(self.is_plain && other.is_plain)
    }
}

/// What kernels may do with a buffer or an image, as JSON.
pub unsafe fn access_of(driver: &Table, memory: Handle) -> String {
    // SAFETY: the caller vouches for the memory.
    json::text(match unsafe { driver.number(memory, driver::MEM_FLAGS) }.unwrap_or(0) {
        flags if flags & READ_ONLY != 0 => "read_only",
        flags if flags & WRITE_ONLY != 0 => "write_only",
        _ => "read_write",
    })
}

impl Block {
    /// Joins views that overlap into blocks, in the order of the first argument of each block.
    pub fn covering(views: &[View]) -> Vec<Self> {
        let mut sorted = Vec::from_iter(views);
        sorted.sort_by_key(|view| (view.root, view.range.start, !view.range.end));
        let mut blocks = Vec::<Self>::new();
        for view in sorted {
            match blocks.last_mut().filter(|block| block.holds(view)) {
                Some(block) if view.range.end <= block.range.end => {}
                Some(block) => {
                    block.range.end = view.range.end;
                    block.views.push(view.clone());
                }
                None => blocks.push(Self {
                    root: view.root,
                    range: view.range.clone(),
                    views: vec![view.clone()],
                }),
            }
        }
        blocks.sort_by_key(|block| views.iter().position(|view| block.holds(view)));
        blocks
    }

    pub fn holds(&self, view: &View) -> bool {
        self.root == view.root && self.range.contains(&view.range.start)
    }
}
