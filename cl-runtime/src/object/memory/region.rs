//! The parts of a buffer or an image that a command can work on.
//!
//! All sizes here count elements. They are checked when the command is enqueued.

use std::ops::{Bound, Range, RangeBounds};

use super::{Buffer, Extent, Grid, Image, Layout, Region, View};
use crate::error::{Error, Result};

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
    /// A range of the elements, for a command to work on.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> BufferSlice<'_, T> {
        BufferSlice {
            buffer: self,
            bounds: (range.start_bound().cloned(), range.end_bound().cloned()),
        }
    }

    /// The box of `size` at `origin`, with the buffer seen as an array of `shape`. The first
    /// dimension is the one along which elements are adjacent.
    pub fn rect<E: Extent>(&self, shape: E, origin: E, size: E) -> BufferRect<'_, T> {
        BufferRect(self, Grid::new(shape, origin, size))
    }
}

impl<T> Image<T> {
    /// The box of `size` at `origin`, for a command to work on. An array's layer is the last
    /// dimension.
    pub fn region<E: Extent>(&self, origin: E, size: E) -> ImageRegion<'_, T> {
        ImageRegion(self, Grid::new(self.shape().size(), origin, size))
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
        let grid = Grid::new(self.buffer.len, range.start, range.len());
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
