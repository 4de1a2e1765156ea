//! Adopting buffers, images and pipes.

use std::any::type_name;
use std::ffi::c_void;
use std::sync::Arc;

use bytemuck::Pod;

use super::Borrowed;
use crate::error::{Error, Result};
use crate::object::memory::{Memory, Place, whole_elements};
use crate::object::{Buffer, Context, Image, ImageShape, Pipe};
use crate::types::MemObjectType;
use crate::{Query, ffi, info, kind};

/// An image of an image of a sub-buffer has this many.
const MAX_ANCESTORS: u32 = 3;

impl Memory {
    /// The owner of its storage is adopted too, because further sub-buffers are made from that.
    #[inline]
    fn adopt(memory: &Borrowed<kind::Mem>, ancestors: u32) -> Result<Arc<Self>> {
        let parent = (ancestors > 0).then(|| info::CL_MEM_ASSOCIATED_MEMOBJECT::read(memory).ok());
        // SAFETY: a memory object keeps its context and its parent alive, and we own the new reference.
        unsafe {
            let context = Context::retain_raw(info::CL_MEM_CONTEXT::read(memory)?.as_pointer())?;
            let parent = parent.flatten().filter(|parent| !parent.is_null());
            let parent =
                parent.map(|it| Self::adopt(&Borrowed::new(it.as_pointer())?, ancestors - 1));
            let parent = parent.transpose()?;
            let place = parent.as_ref().map(|parent| -> Result<_> {
                let (root, base) = parent.root();
                let offset = base.saturating_add(info::CL_MEM_OFFSET::read(memory)?);
                let is_image = info::CL_MEM_TYPE::read(memory)? != MemObjectType::BUFFER;
                Ok(Place { root, offset, size: info::CL_MEM_SIZE::read(memory)?, is_image })
            });
            let place = place.transpose()?;
            ffi::clRetainMemObject(memory.0)?;
            let adopted = Self::new(memory.0, &context, place);
            adopted.share();
            Ok(adopted)
        }
    }
}

#[inline]
fn wrong_type(found: MemObjectType, wanted: &str) -> Error {
    Error::InvalidInput(format!("the handle is a {found}, and cannot be {wanted}"))
}

fn require_size<T>(size: usize, what: &str) -> Result<()> {
    ensure!(size == size_of::<T>(), "a `{}` is not one {what} of {size} bytes", type_name::<T>());
    Ok(())
}

impl<T: Pod> Buffer<T> {
    /// Takes a new reference to a buffer's `cl_mem`. The caller keeps its own.
    ///
    /// # Safety
    /// `handle` is a live memory object, whose context meets the terms of [`Context::retain_raw`].
    /// Its contents are initialised before they are read, and host memory that it uses outlives the
    /// result. While the result is mapped, nothing uses the memory through another wrapper.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] for a null handle, another kind of memory, or a size that does not suit
    /// `T`, and [`Error::TwoLoaders`] for a handle of another OpenCL library.
    pub unsafe fn retain_raw(handle: *mut c_void) -> Result<Self> {
        // SAFETY: as the caller promises.
        let memory = unsafe { Borrowed::<kind::Mem>::new(handle) }?;
        let size = match info::CL_MEM_TYPE::read(&memory)? {
            MemObjectType::BUFFER => info::CL_MEM_SIZE::read(&memory)?,
            other => return Err(wrong_type(other, "a buffer")),
        };
        let len = whole_elements::<T>(size)?;
        Ok(Self::from_parts(Memory::adopt(&memory, MAX_ANCESTORS)?, len))
    }
}

impl<T: Pod> Image<T> {
    /// Takes a new reference to an image's `cl_mem`. The caller keeps its own.
    ///
    /// # Safety
    /// As for [`Buffer::retain_raw`].
    ///
    /// # Errors
    /// [`Error::InvalidInput`] for a null handle, another kind of memory, or a size that does not suit
    /// `T`, and [`Error::TwoLoaders`] for a handle of another OpenCL library.
    pub unsafe fn retain_raw(handle: *mut c_void) -> Result<Self> {
        // SAFETY: as the caller promises. Image queries are asked only once the type is known.
        let (memory, image) =
            unsafe { (Borrowed::<kind::Mem>::new(handle)?, Borrowed::<kind::Image>::new(handle)?) };
        let (width, height) =
            (|| info::CL_IMAGE_WIDTH::read(&image), || info::CL_IMAGE_HEIGHT::read(&image));
        let layers = || info::CL_IMAGE_ARRAY_SIZE::read(&image);
        let shape = match info::CL_MEM_TYPE::read(&memory)? {
            MemObjectType::IMAGE1D | MemObjectType::IMAGE1D_BUFFER => ImageShape::Line(width()?),
            MemObjectType::IMAGE2D => ImageShape::Plane([width()?, height()?]),
            MemObjectType::IMAGE3D => {
                ImageShape::Volume([width()?, height()?, info::CL_IMAGE_DEPTH::read(&image)?])
            }
            MemObjectType::IMAGE1D_ARRAY => ImageShape::LineArray([width()?, layers()?]),
            MemObjectType::IMAGE2D_ARRAY => {
                ImageShape::PlaneArray([width()?, height()?, layers()?])
            }
            other => return Err(wrong_type(other, "an `Image`")),
        };
        let size = info::CL_IMAGE_ELEMENT_SIZE::read(&image)?;
        require_size::<T>(size, "pixel")?;
        let memory = Memory::adopt(&memory, MAX_ANCESTORS)?;
        Ok(Self::from_parts(memory, shape, info::CL_IMAGE_FORMAT::read(&image)?))
    }
}

impl<T: Pod> Pipe<T> {
    /// Takes a new reference to a pipe's `cl_mem`. The caller keeps its own.
    ///
    /// # Safety
    /// `handle` is a live memory object, whose context meets the terms of [`Context::retain_raw`].
    ///
    /// # Errors
    /// [`Error::InvalidInput`] for a null handle, another kind of memory, or a size that does not suit
    /// `T`, and [`Error::TwoLoaders`] for a handle of another OpenCL library.
    pub unsafe fn retain_raw(handle: *mut c_void) -> Result<Self> {
        // SAFETY: as the caller promises. The pipe query is asked only once the type is known.
        let (memory, pipe) =
            unsafe { (Borrowed::<kind::Mem>::new(handle)?, Borrowed::<kind::Pipe>::new(handle)?) };
        let size = match info::CL_MEM_TYPE::read(&memory)? {
            MemObjectType::PIPE => info::CL_PIPE_PACKET_SIZE::read(&pipe)? as usize,
            other => return Err(wrong_type(other, "a pipe")),
        };
        require_size::<T>(size, "packet")?;
        Ok(Self::from_parts(Memory::adopt(&memory, 0)?))
    }
}
