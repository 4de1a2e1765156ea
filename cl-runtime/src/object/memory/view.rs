//! A region of memory that has passed its checks, and the sizes that describe it. All sizes here count
//! elements.

use std::sync::Arc;

use super::{ImageShape, Memory};
use crate::error::Result;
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
    pub(super) fn new<E: Extent>(shape: impl Extent, origin: E, size: E) -> Self {
        Self { shape: shape.padded(1), origin: origin.padded(0), size: size.padded(1) }
    }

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
    pub(super) fn new(memory: &'a Arc<Memory>, layout: Layout, grid: Grid) -> Self {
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
