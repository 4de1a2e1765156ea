//! What the host passes to a kernel.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::{fmt, ptr};

use bytemuck::Pod;

use cl_source::built_in::Numeric;

use super::data_type::RustType;
use crate::error::Result;
use crate::ffi::{self, Raw};
use crate::object::memory::Memory;
use crate::object::{Buffer, Context, Image, Pipe, Sampler, Svm};

/// One argument of a launch.
///
/// | OpenCL C | Rust |
/// | --- | --- |
/// | `int`, `float` and the like | `i32`, `f32` and the like |
/// | `float4`, `float3` | `[f32; 4]`, `[f32; 3]` |
/// | a typedef | what the type behind it takes |
/// | a struct | any [`Pod`] of its layout |
/// | `global T*`, `constant T*` | `&Buffer<T>` or `&Svm<T>`, or [`Nullable`] if it may be null |
/// | `local T*` | [`Local<T>`] |
/// | `image2d_t` and the like, `sampler_t`, `pipe T` | `&Image<_>`, `&Sampler`, `&Pipe<T>` |
/// | anything else | [`RawArg`] |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    label = "pass a reference to a buffer, an image or a sampler, a `Local`, or plain data that is `Pod`"
)]
pub trait KernelArg {
    #[doc(hidden)]
    fn argument(&self) -> Argument<'_>;
}

/// All the arguments of a launch: a tuple of up to 24 [`KernelArg`]s, a slice of any number, or a
/// reference to an [`ArgList`](super::ArgList).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of kernel arguments",
    label = "pass a tuple, such as `(&buffer, 2.0f32)` or `(&buffer,)`, or an `&ArgList`",
    note = "pass a buffer by reference, a number by value, and an `Option<&Buffer>` as `Nullable(option)`",
    note = "give a struct `#[repr(C)]` and `bytemuck::Pod`"
)]
pub trait KernelArgs {
    /// Whether their types are known to be the kernel's, so that a launch need not check them.
    #[doc(hidden)]
    const IS_TYPED: bool = false;

    /// The name of each argument, or none if the arguments have only positions.
    #[doc(hidden)]
    const NAMES: &'static [&'static str] = &[];

    #[doc(hidden)]
    fn count(&self) -> usize;

    #[doc(hidden)]
    fn try_each<'a>(&'a self, visit: impl FnMut(usize, Argument<'a>) -> Result<()>) -> Result<()>;
}

/// Room for this many `T` in each work-group's local memory.
#[derive(Clone, Copy, Debug)]
pub struct Local<T>(usize, PhantomData<T>);

impl<T> Local<T> {
    /// Room for `len` elements.
    pub const fn new(len: usize) -> Self {
        Self(len, PhantomData)
    }
}

/// A buffer, or a null pointer: `Nullable(bias.as_ref())` or `Nullable::<f32>(None)`.
#[derive(Clone, Copy, Debug)]
pub struct Nullable<'a, T>(pub Option<&'a Buffer<T>>);

/// An argument that goes to the driver unchecked, such as another binding's `cl_mem` or a struct
/// with padding.
#[derive(Clone, Copy, Debug)]
pub struct RawArg<'a>(Payload<'a>);

impl<'a> RawArg<'a> {
    /// The bytes of `value`, for `clSetKernelArg`.
    ///
    /// # Safety
    ///
    /// They are what the parameter takes: a driver follows them as a handle if it expects one. This
    /// crate cannot see memory that is passed so. That must not be mapped, and must live until the
    /// launch has ended.
    pub unsafe fn new<T: ?Sized>(value: &'a T) -> Self {
        let start = Raw(ptr::from_ref(value).cast::<c_void>().cast_mut());
        Self(Payload::Unchecked { start, bytes: size_of_val(value) })
    }

    /// An address in shared virtual memory, for `clSetKernelArgSVMPointer`.
    ///
    /// # Safety
    ///
    /// The parameter is a pointer, and the address is inside such memory of the kernel's context.
    /// The rest is as for [`new`](Self::new).
    pub unsafe fn svm_pointer<T>(address: *const T) -> Self {
        Self(Payload::UncheckedAddress(Raw(address.cast_mut().cast())))
    }
}

/// An argument without its Rust type.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    pub(super) payload: Payload<'a>,
    /// The value's type, or that of the elements behind a pointer.
    pub(super) rust_type: RustType,
    type_name: fn() -> &'static str,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Payload<'a> {
    Value(&'a [u8]),
    Buffer(&'a Memory),
    Local { bytes: usize },
    Image(&'a Memory, &'static str),
    Sampler(&'a Sampler),
    Pipe(&'a Memory),
    Svm(&'a Memory),
    Null,
    Unchecked { start: Raw, bytes: usize },
    UncheckedAddress(Raw),
}

impl<'a> Argument<'a> {
    #[inline(always)]
    pub(super) fn new<T: 'static>(payload: Payload<'a>) -> Self {
        Self { payload, rust_type: RustType::of::<T>(), type_name: std::any::type_name::<T> }
    }

    #[inline(always)]
    pub(in crate::object) fn buffer<T: Pod>(buffer: &'a Buffer<T>) -> Self {
        Self::new::<T>(Payload::Buffer(&buffer.memory))
    }

    pub(in crate::object) fn image<T: Pod>(image: &'a Image<T>) -> Self {
        Self::new::<T>(Payload::Image(&image.memory, image.type_name))
    }

    #[inline(always)]
    pub(super) fn is_image(&self) -> bool {
        matches!(self.payload, Payload::Image(..))
    }

    #[inline(always)]
    pub(in crate::object) fn is_svm(&self) -> bool {
        match self.payload {
            Payload::Svm(memory) => !memory.is_empty(),
            Payload::UncheckedAddress(start) => start != Raw::NULL,
            _ => false,
        }
    }

    /// Whether the parameter's type makes no difference, so that it need not be learned.
    #[inline(always)]
    pub(super) fn suits_any_type(&self) -> bool {
        let given = self.rust_type;
        match self.payload {
            Payload::Buffer(_) | Payload::Svm(_) | Payload::Pipe(_) => given.is_untyped(),
            Payload::Local { .. } => {
                given.is_untyped() || given.numeric.is_some_and(Numeric::is_byte)
            }
            Payload::Null | Payload::Unchecked { .. } | Payload::UncheckedAddress(_) => true,
            Payload::Value(_) | Payload::Image(..) | Payload::Sampler(_) => false,
        }
    }

    #[inline]
    pub(in crate::object) fn memory(&self) -> Option<&'a Memory> {
        match self.payload {
            Payload::Buffer(memory)
            | Payload::Image(memory, _)
            | Payload::Pipe(memory)
            | Payload::Svm(memory) => Some(memory),
            _ => None,
        }
    }

    #[inline]
    pub(in crate::object) fn sampler(&self) -> Option<&'a Sampler> {
        if let Payload::Sampler(sampler) = self.payload { Some(sampler) } else { None }
    }

    #[inline]
    pub(super) fn context(&self) -> Option<&'a Context> {
        match self.payload {
            Payload::Sampler(sampler) => Some(sampler.context()),
            _ => self.memory().map(|memory| &memory.context),
        }
    }

    pub(in crate::object) fn local_bytes(&self) -> usize {
        if let Payload::Local { bytes } = self.payload { bytes } else { 0 }
    }

    pub(super) fn is_usize(&self) -> bool {
        matches!(self.payload, Payload::Value(_)) && matches!((self.type_name)(), "usize" | "isize")
    }

    #[inline(always)]
    pub(super) fn is_empty_local(&self) -> bool {
        matches!(self.payload, Payload::Local { bytes: 0 })
    }

    /// # Safety
    /// The kernel is alive, no other thread sets its arguments, and its parameter takes the argument.
    #[inline(always)]
    pub(super) unsafe fn set(
        &self,
        kernel: Raw,
        index: u32,
        is_vector_of_three: Option<bool>,
    ) -> Result<()> {
        // SAFETY: as the caller promises, and each value below has that many bytes.
        let set =
            |size, value: *const c_void| unsafe { ffi::clSetKernelArg(kernel, index, size, value) };
        // SAFETY: as the caller promises, and only devices that have the function have such memory.
        let address = |start| unsafe { ffi::clSetKernelArgSVMPointer(kernel, index, start) };
        let handle = |raw: Raw| set(size_of::<Raw>(), (&raw const raw).cast());
        match self.payload {
            Payload::Value(bytes) if self.rust_type.numeric.is_some_and(|it| it.lanes == 3) => {
                let mut padded = [0u64; 4];
                bytemuck::bytes_of_mut(&mut padded)[..bytes.len()].copy_from_slice(bytes);
                let as_vector = || set(bytes.len() / 3 * 4, padded.as_ptr().cast());
                let as_struct = || set(bytes.len(), padded.as_ptr().cast());
                match is_vector_of_three {
                    Some(true) => as_vector(),
                    Some(false) => as_struct(),
                    None => as_struct().or_else(|_| as_vector()),
                }
            }
            Payload::Value(bytes) => set(bytes.len(), bytes.as_ptr().cast()),
            Payload::Unchecked { start, bytes } => set(bytes, start.0),
            Payload::Local { bytes } => set(bytes, ptr::null()),
            Payload::Null => handle(Raw::NULL),
            // NVIDIA takes a null address for an argument that is not set, but accepts a null buffer.
            Payload::Svm(_) | Payload::UncheckedAddress(_) if !self.is_svm() => handle(Raw::NULL),
            Payload::Svm(memory) => address(memory.argument),
            Payload::UncheckedAddress(start) => address(start),
            Payload::Sampler(sampler) => handle(sampler.handle.raw()),
            Payload::Buffer(memory) | Payload::Image(memory, _) | Payload::Pipe(memory) => {
                handle(memory.argument)
            }
        }
    }
}

impl fmt::Display for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = (self.type_name)();
        match self.payload {
            Payload::Value(_) if self.rust_type.numeric.is_some() => write!(f, "`{name}`"),
            Payload::Value(bytes) => write!(f, "`{name}` of {} bytes", bytes.len()),
            Payload::Buffer(_) => write!(f, "`&Buffer<{name}>`"),
            Payload::Local { bytes } => write!(f, "`Local<{name}>` of {bytes} bytes"),
            Payload::Image(_, shape) => write!(f, "an `&Image` that is an `{shape}`"),
            Payload::Sampler(_) => write!(f, "`&Sampler`"),
            Payload::Pipe(_) => write!(f, "`&Pipe<{name}>`"),
            Payload::Svm(_) => write!(f, "`&Svm<{name}>`"),
            Payload::UncheckedAddress(_) => write!(f, "a `RawArg` with an address"),
            Payload::Null => write!(f, "a null `Nullable<{name}>`"),
            Payload::Unchecked { bytes, .. } => write!(f, "a `RawArg` of {bytes} bytes"),
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Pod> KernelArg for T {
    #[inline(always)]
    fn argument(&self) -> Argument<'_> {
        Argument::new::<T>(Payload::Value(bytemuck::bytes_of(self)))
    }
}

impl<T: Pod> KernelArg for &Buffer<T> {
    #[inline(always)]
    fn argument(&self) -> Argument<'_> {
        Argument::buffer(self)
    }
}

/// Lets a call show which buffers the kernel writes.
impl<T: Pod> KernelArg for &mut Buffer<T> {
    #[inline(always)]
    fn argument(&self) -> Argument<'_> {
        Argument::buffer(self)
    }
}

impl<T: Pod> KernelArg for Nullable<'_, T> {
    #[inline(always)]
    fn argument(&self) -> Argument<'_> {
        Argument::new::<T>(self.0.map_or(Payload::Null, |buffer| Payload::Buffer(&buffer.memory)))
    }
}

impl<T: Pod> KernelArg for &Svm<T> {
    fn argument(&self) -> Argument<'_> {
        Argument::new::<T>(Payload::Svm(&self.0.memory))
    }
}

impl KernelArg for RawArg<'_> {
    fn argument(&self) -> Argument<'_> {
        Argument::new::<()>(self.0)
    }
}

impl<T: Pod> KernelArg for Local<T> {
    #[inline]
    fn argument(&self) -> Argument<'_> {
        Argument::new::<T>(Payload::Local { bytes: self.0.saturating_mul(size_of::<T>()) })
    }
}

impl<T: Pod> KernelArg for &Image<T> {
    fn argument(&self) -> Argument<'_> {
        Argument::image(self)
    }
}

impl<T: Pod> KernelArg for &Pipe<T> {
    fn argument(&self) -> Argument<'_> {
        Argument::new::<T>(Payload::Pipe(&self.memory))
    }
}

impl KernelArg for &Sampler {
    fn argument(&self) -> Argument<'_> {
        Argument::new::<Sampler>(Payload::Sampler(self))
    }
}

impl KernelArgs for &[&dyn KernelArg] {
    fn count(&self) -> usize {
        self.len()
    }

    fn try_each<'a>(
        &'a self,
        mut visit: impl FnMut(usize, Argument<'a>) -> Result<()>,
    ) -> Result<()> {
        self.iter().enumerate().try_for_each(|(index, arg)| visit(index, arg.argument()))
    }
}

macro_rules! tuples {
    ($($first:ident $($rest:ident)*)?) => {
        #[diagnostic::do_not_recommend]
        #[allow(non_snake_case, unused_mut, unused_variables, reason = "the shortest tuples")]
        impl<$($first: KernelArg, $($rest: KernelArg),*)?> KernelArgs for ($($first, $($rest),*)?) {
            #[inline(always)]
            fn count(&self) -> usize {
                <[&str]>::len(&[$(stringify!($first), $(stringify!($rest)),*)?])
            }

            #[inline(always)]
            fn try_each<'a>(&'a self, mut visit: impl FnMut(usize, Argument<'a>) -> Result<()>) -> Result<()> {
                let (($($first, $($rest),*)?), mut index) = (self, 0);
                $(visit(index, $first.argument())?; $(index += 1; visit(index, $rest.argument())?;)*)?
                Ok(())
            }
        }

        $(tuples!($($rest)*);)?
    };
}

tuples!(A B C D E F G H I J K L M N O P Q R S T U V W X);
