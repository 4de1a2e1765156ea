//! What the fields of a kernel's struct need beyond the usual arguments.

use std::fmt::{self, Debug};
use std::ops::Deref;

use bytemuck::Pod;

use crate::object::kernel::{Argument, KernelArg, ListedArg};
use crate::object::{Buffer, Image, Nullable, RawArg, Svm};

/// What a typed kernel's `void*` takes a reference to: a [`BufferOf`] any element.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `Buffer` or an `Svm`")]
pub trait AnyBuffer: Sync {
    #[doc(hidden)]
    fn as_argument(&self) -> Argument<'_>;
}

/// What a typed kernel's `global T*` or `constant T*` takes a reference to: a [`Buffer<T>`], an
/// [`Svm<T>`], a [`Nullable`] or a [`RawArg`], or a smart pointer to one of these.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a buffer of `{T}`",
    label = "pass a `&Buffer<{T}>` or an `&Svm<{T}>`; for a part, use `sub_buffer`"
)]
pub trait BufferOf<T>: AnyBuffer {}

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

impl<T: Pod + Sync> AnyBuffer for Svm<T> {
    fn as_argument(&self) -> Argument<'_> {
        ListedArg::listed(self)
    }
}

impl<T: Pod + Sync> AnyBuffer for Nullable<'_, T> {
    fn as_argument(&self) -> Argument<'_> {
        self.argument()
    }
}

impl AnyBuffer for RawArg<'_> {
    fn as_argument(&self) -> Argument<'_> {
        self.argument()
    }
}

#[diagnostic::do_not_recommend]
impl<P: Deref<Target: AnyBuffer> + Sync> AnyBuffer for P {
    #[inline(always)]
    fn as_argument(&self) -> Argument<'_> {
        (**self).as_argument()
    }
}

impl<T: Pod + Sync> BufferOf<T> for Buffer<T> {}
impl<T: Pod + Sync> BufferOf<T> for Svm<T> {}
impl<T: Pod + Sync> BufferOf<T> for Nullable<'_, T> {}
impl<T> BufferOf<T> for RawArg<'_> {}
#[diagnostic::do_not_recommend]
impl<T, P: Deref<Target: BufferOf<T>> + Sync> BufferOf<T> for P {}

impl Debug for dyn AnyBuffer + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.as_argument())
    }
}

impl<T> Debug for dyn BufferOf<T> + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.as_argument())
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
        (**self).as_argument()
    }
}

impl<T> KernelArg for &dyn BufferOf<T> {
    #[inline(always)]
    fn argument(&self) -> Argument<'_> {
        (**self).as_argument()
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
