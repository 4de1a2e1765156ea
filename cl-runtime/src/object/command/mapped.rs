//! The guards through which the host uses mapped memory.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{fmt, ptr};

use bytemuck::Pod;
use opencl_sys::{CL_MAP_READ, CL_MAP_WRITE};

use super::mapping::Mapping;
use crate::kind::sealed::Sealed;
use crate::object::action::HostArea;
use crate::object::staging::clear;

/// [`ReadOnly`] or [`ReadWrite`].
pub trait Access: Sealed {
    #[doc(hidden)]
    const FLAGS: u64;
}

/// The host only reads a mapping, so nothing is copied back.
#[derive(Debug)]
pub enum ReadOnly {}

/// The host reads and writes a mapping.
#[derive(Debug)]
pub enum ReadWrite {}

impl Sealed for ReadOnly {}
impl Sealed for ReadWrite {}

impl Access for ReadOnly {
    const FLAGS: u64 = CL_MAP_READ;
}

impl Access for ReadWrite {
    const FLAGS: u64 = CL_MAP_READ | CL_MAP_WRITE;
}

/// A mapped buffer, as a slice. Dropping it unmaps.
pub struct Mapped<T, A>(Mapping, PhantomData<(T, A)>);

/// A mapped image, as rows. Dropping it unmaps.
pub struct MappedImage<T, A>(Mapping, PhantomData<(T, A)>);

impl Mapping {
    /// A row that is inside the mapping.
    fn row<T>(&self, y: usize, z: usize) -> *mut [T] {
        let HostArea { start, pitches: [row, slice] } = self.host;
        let first = start.0.wrapping_byte_add(y * row + z * slice);
        ptr::slice_from_raw_parts_mut(first.cast(), self.size[0])
    }

    fn checked_row<T>(&self, y: usize, z: usize) -> Option<*mut [T]> {
        (y < self.size[1] && z < self.size[2]).then(|| self.row(y, z))
    }
}

impl<T, A> Mapped<T, A> {
    pub(super) fn new(mapping: Mapping) -> Self {
        Self(mapping, PhantomData)
    }
}

impl<T: Pod> Mapped<T, ReadWrite> {
    pub(super) fn clear(&mut self) {
        let (start, size) = (self.0.row::<T>(0, 0).cast(), self.0.size[0] * size_of::<T>());
        // SAFETY: the guard has the mapped row to itself.
        unsafe { clear(self.0.map.context().order(), ptr::slice_from_raw_parts_mut(start, size)) }
    }
}

impl<T: Pod, A> Deref for Mapped<T, A> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the map has completed, the row is aligned and initialised, and no command can
        // use it while the mapping lives.
        unsafe { &*self.0.row(0, 0) }
    }
}

impl<T: Pod> DerefMut for Mapped<T, ReadWrite> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`, and a second mapping is refused.
        unsafe { &mut *self.0.row(0, 0) }
    }
}

impl<T, A> MappedImage<T, A> {
    pub(super) fn new(mapping: Mapping) -> Self {
        Self(mapping, PhantomData)
    }
}

impl<T: Pod, A> MappedImage<T, A> {
    /// Row `y` of slice `z`, counted from the region's origin. `None` outside the region.
    pub fn row(&self, y: usize, z: usize) -> Option<&[T]> {
        // SAFETY: as for `Mapped::deref`.
        self.0.checked_row(y, z).map(|row| unsafe { &*row })
    }
}

impl<T: Pod> MappedImage<T, ReadWrite> {
    /// As [`row`](Self::row), for writing.
    pub fn row_mut(&mut self, y: usize, z: usize) -> Option<&mut [T]> {
        // SAFETY: as for `Mapped::deref_mut`.
        self.0.checked_row(y, z).map(|row| unsafe { &mut *row })
    }
}

impl<T, A> From<Mapped<T, A>> for Mapping {
    fn from(guard: Mapped<T, A>) -> Self {
        guard.0
    }
}

impl<T, A> From<MappedImage<T, A>> for Mapping {
    fn from(guard: MappedImage<T, A>) -> Self {
        guard.0
    }
}

impl<T, A> fmt::Debug for Mapped<T, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mapped").field("len", &self.0.size[0]).finish()
    }
}

impl<T, A> fmt::Debug for MappedImage<T, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MappedImage").field("size", &self.0.size).finish()
    }
}
