//! What the fields of a kernel's struct need beyond the usual arguments.

use std::fmt::Debug;

use bytemuck::Pod;

use crate::object::kernel::{Argument, KernelArg};
use crate::object::{Buffer, Image, Nullable};

/// A [`Buffer`] of any element, which is what a typed kernel's `void*` takes.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `Buffer`")]
pub trait AnyBuffer: Debug + Sync {
    #[doc(hidden)]
    fn as_argument(&self) -> Argument<'_>;
}

/// An [`Image`] of any pixel, which is what a typed kernel's `image2d_t` and the like take.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an `Image`")]
pub trait AnyImage: Debug + Sync {
    #[doc(hidden)]
    fn as_argument(&self) -> Argument<'_>;
}

impl<T: Pod + Sync> AnyBuffer for Buffer<T> {
    #[inline(always)]
    fn as_argument(&self) -> Argument<'_> {
        Argument::buffer(self)
    }
}

impl<T: Pod + Sync> AnyImage for Image<T> {
    fn as_argument(&self) -> Argument<'_> {
        Argument::image(self)
    }
}

impl KernelArg for &dyn AnyBuffer {
    #[inline(always)]
    fn argument(&self) -> Argument<'_> {
        self.as_argument()
    }
}

impl KernelArg for &dyn AnyImage {
    fn argument(&self) -> Argument<'_> {
        self.as_argument()
    }
}

/// The argument of a field that is `nullable`.
#[inline(always)]
pub fn nullable<B: AnyBuffer + ?Sized>(buffer: Option<&B>) -> Argument<'_> {
    match buffer {
        Some(buffer) => buffer.as_argument(),
        None => Nullable::<()>(None).argument(),
    }
}

/// Whether a user's type can stand for one of OpenCL C's.
pub const fn fits<T: Pod + Debug>(size: usize, align: usize) -> bool {
    size_of::<T>() == size && align_of::<T>() <= align
}
