//! The parts of a buffer or an image that a command can work on.
//!
//! All sizes here count elements. They are checked when the command is enqueued.

use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use super::{Buffer, Image, ImageShape, Memory};
use crate::error::{Error, Result};
use crate::fault::Fault;
use crate::kind::sealed::Sealed;
use crate::object::action::{Area, Form};

/// A buffer, an image, or a part of either.
pub trait Region<'a> {
    /// The type of an element or a pixel.
    type Item;

    #[doc(hidden)]
    fn view(self) -> Result<View<'a, Self::Item>>;
}

/// A size or a position in one, two or three dimensions: `n`, `[x, y]` or `[x, y, z]`.
pub trait Extent: Copy + Sealed {
    #[doc(hidden)]
    fn numbers(&self) -> &[usize];

    /// Fills the missing dimensions with `rest`.
    #[doc(hidden)]
    #[inline]
    fn padded(self, rest: usize) -> [usize; 3] {
        std::array::from_fn(|axis| self.numbers().get(axis).copied().unwrap_or(rest))
    }
}

impl Sealed for usize {}

impl Extent for usize {
    fn numbers(&self) -> &[usize] {
        std::slice::from_ref(self)
    }
}

macro_rules! array_extents {
    ($($dimensions:literal)*) => {$(
        impl Sealed for [usize; $dimensions] {}

        impl Extent for [usize; $dimensions] {
            fn numbers(&self) -> &[usize] {
                self
            }
        }
    )*};
}

array_extents!(1 2 3);

/// A box inside an array that is laid out row after row.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub(crate) shape: [usize; 3],
    pub(crate) origin: [usize; 3],
    pub(crate) size: [usize; 3],
}

impl Grid {
    pub(crate) fn whole(shape: [usize; 3]) -> Self {
        Self { shape, origin: [0; 3], size: shape }
    }

    /// Checks that the box is inside the shape, and the shape inside `len` elements. No arithmetic
    /// on the grid overflows after that.
    pub(crate) fn checked(self, len: usize) -> Result<Self> {
        let Self { shape, origin, size } = self;
        let elements = shape.into_iter().try_fold(1, usize::checked_mul);
        ensure!(
            elements.is_some_and(|elements| (1..=len).contains(&elements)),
            "a shape of {shape:?} does not fit {len} elements"
        );
        let fits = |axis: usize| {
            origin[axis].checked_add(size[axis]).is_some_and(|end| end <= shape[axis])
        };
        ensure!((0..3).all(fits), "a region of {size:?} at {origin:?} is not inside {shape:?}");
        Ok(self)
    }

    /// The index of the box's first element.
    pub(crate) fn start(&self) -> usize {
        self.origin[0] + self.shape[0] * (self.origin[1] + self.shape[1] * self.origin[2])
    }

    /// The origin and the size with x in bytes, and the row and slice pitches, as the rectangular
    /// calls take them.
    pub(crate) fn in_bytes<T>(&self) -> ([usize; 3], [usize; 3], [usize; 2]) {
        let scaled = |[x, y, z]: [usize; 3]| [x * size_of::<T>(), y, z];
        let row = self.shape[0] * size_of::<T>();
        (scaled(self.origin), scaled(self.size), [row, row * self.shape[1]])
    }
}

/// A region that has passed its checks.
#[derive(Debug)]
pub struct View<'a, T> {
    pub(crate) memory: &'a Arc<Memory>,
    pub(crate) layout: Layout,
    pub(crate) grid: Grid,
    /// Ties the grid to the element size that it was checked for.
    element: std::marker::PhantomData<fn(T) -> T>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Linear,
    Rect,
    Image(ImageShape),
}

impl<'a, T> View<'a, T> {
    fn new(memory: &'a Arc<Memory>, layout: Layout, grid: Grid) -> Self {
        Self { memory, layout, grid, element: std::marker::PhantomData }
    }

    pub(crate) fn len(&self) -> usize {
        self.grid.size.iter().product()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len() * size_of::<T>()
    }

    /// The region as the driver is told of it.
    pub(in crate::object) fn area(&self) -> Area {
        let (origin, size, pitches) = self.grid.in_bytes::<T>();
        let (memory, bytes) = (self.memory.raw(), self.bytes());
        let is_broken = || self.memory.context.order().faults().has(Fault::BufferImageIsBroken);
        let form = match self.layout {
            Layout::Linear if self.memory.is_svm() => Form::Svm,
            Layout::Linear => Form::Range,
            Layout::Rect => Form::Rect(pitches),
            Layout::Image(ImageShape::Line(_)) if self.memory.parent.is_some() && is_broken() => {
                return self.memory.in_parent(Area::range(memory, origin[0], bytes));
            }
            Layout::Image(_) => {
                let Grid { origin, size, .. } = self.grid;
                return Area { memory, form: Form::Image, origin, size, bytes };
            }
        };
        Area { memory, form, origin, size, bytes }
    }
}

/// A run of a buffer's elements, from [`Buffer::slice`].
#[derive(Clone, Copy, Debug)]
pub struct BufferSlice<'a, T> {
    buffer: &'a Buffer<T>,
    bounds: (Bound<usize>, Bound<usize>),
}

/// A box in a buffer, from [`Buffer::rect`].
#[derive(Clone, Copy, Debug)]
pub struct BufferRect<'a, T>(&'a Buffer<T>, Grid);

/// A box in an image, from [`Image::region`].
#[derive(Clone, Copy, Debug)]
pub struct ImageRegion<'a, T>(&'a Image<T>, Grid);

impl<T> Buffer<T> {
    /// Some of its elements, for a command to work on.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> BufferSlice<'_, T> {
        BufferSlice {
            buffer: self,
            bounds: (range.start_bound().cloned(), range.end_bound().cloned()),
        }
    }

    /// The box of `size` at `origin`, with the buffer seen as an array of `shape`. The first
    /// dimension is the one along which elements are adjacent.
    pub fn rect<E: Extent>(&self, shape: E, origin: E, size: E) -> BufferRect<'_, T> {
        BufferRect(
            self,
            Grid { shape: shape.padded(1), origin: origin.padded(0), size: size.padded(1) },
        )
    }
}

impl<T> Image<T> {
    /// The box of `size` at `origin`, for a command to work on. An array's layer is the last
    /// dimension.
    pub fn region<E: Extent>(&self, origin: E, size: E) -> ImageRegion<'_, T> {
        ImageRegion(
            self,
            Grid { shape: self.shape().size(), origin: origin.padded(0), size: size.padded(1) },
        )
    }
}

impl<T> BufferSlice<'_, T> {
    pub(super) fn checked_range(&self) -> Result<Range<usize>> {
        let len = self.buffer.len;
        let start = match self.bounds.0 {
            Bound::Included(start) => start,
            Bound::Excluded(before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match self.bounds.1 {
            Bound::Included(last) => last.saturating_add(1),
            Bound::Excluded(end) => end,
            Bound::Unbounded => len,
        };
        (start <= end && end <= len).then_some(start..end).ok_or_else(|| {
            Error::InvalidInput(format!("{start}..{end} is not inside a buffer of {len} elements"))
        })
    }
}

impl<'a, T> From<&'a Buffer<T>> for BufferSlice<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        buffer.slice(..)
    }
}

impl<'a, T> From<&'a Image<T>> for ImageRegion<'a, T> {
    fn from(image: &'a Image<T>) -> Self {
        Self(image, Grid::whole(image.shape().size()))
    }
}

impl<'a, T> Region<'a> for &'a Buffer<T> {
    type Item = T;

    fn view(self) -> Result<View<'a, T>> {
        BufferSlice::from(self).view()
    }
}

impl<'a, T> Region<'a> for BufferSlice<'a, T> {
    type Item = T;

    fn view(self) -> Result<View<'a, T>> {
        let range = self.checked_range()?;
        let grid = Grid {
            shape: [self.buffer.len, 1, 1],
            origin: [range.start, 0, 0],
            size: [range.len(), 1, 1],
        };
        Ok(View::new(&self.buffer.memory, Layout::Linear, grid))
    }
}

impl<'a, T> Region<'a> for BufferRect<'a, T> {
    type Item = T;

    fn view(self) -> Result<View<'a, T>> {
        self.0.context().require_version("a rectangular transfer", 1, 1)?;
        Ok(View::new(&self.0.memory, Layout::Rect, self.1.checked(self.0.len)?))
    }
}

impl<'a, T> Region<'a> for &'a Image<T> {
    type Item = T;

    fn view(self) -> Result<View<'a, T>> {
        ImageRegion::from(self).view()
    }
}

impl<'a, T> Region<'a> for ImageRegion<'a, T> {
    type Item = T;

    fn view(self) -> Result<View<'a, T>> {
        Ok(View::new(&self.0.memory, Layout::Image(self.0.shape()), self.1.checked(usize::MAX)?))
    }
}
