use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, ptr};

use bytemuck::Pod;
use opencl_sys::{cl_image_desc, cl_image_format};

use super::creation::{Contents, Creation, reference};
use super::{Buffer, ImageShape, Memory, Place, allocation_size, kernel_access};
use crate::fault::Fault;
use crate::ffi;
use crate::object::order::{Recipe, Shape};
use crate::object::{Context, Device, Shown};
use crate::types::{ChannelOrder, ChannelType, Handle, ImageFormat, MemFlags, MemObjectType};
use crate::{Error, Result, Status, cl_properties, cl_property};

/// The most formats that we believe a driver has.
const MAX_FORMATS: u32 = 4096;

/// Pixels that kernels read through a sampler. It is always initialised.
///
/// `T` is one pixel as the host holds it, such as `[u8; 4]` for `RGBA` with `UNORM_INT8`. With the
/// order `DEPTH`, a plane is an `image2d_depth_t`. Clones refer to the same memory.
///
/// ```
/// use cl_runtime::types::{ChannelOrder, ChannelType, ImageFormat};
/// use cl_runtime::{Context, Device, Image, Queue};
///
/// let device = Device::best()?;
/// let context = Context::new(&device)?;
/// let queue = Queue::new(&context, &device)?;
///
/// let format = ImageFormat::new(ChannelOrder::RGBA, ChannelType::UNORM_INT8);
/// let (red, blue) = ([255u8, 0, 0, 255], [0, 0, 255, 255]);
/// let image = Image::from_slice(&context, format, [2, 2], &[red, red, blue, blue])?;
/// assert_eq!(queue.read_to_vec(image.region([0, 1], [2, 1]))?, [blue, blue]);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
pub struct Image<T> {
    pub(in crate::object) memory: Arc<Memory>,
    shape: ImageShape,
    /// The image's type in OpenCL C.
    pub(in crate::object) type_name: &'static str,
    pixel: PhantomData<fn(T) -> T>,
}

impl<T: Pod> Image<T> {
    /// An image that starts as a copy of `pixels`, row after row.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] if the pixels do not fit the format or the shape, [`Error::Unsupported`]
    /// on a device without images, and [`Error::Call`] if the driver lacks the format or has no room.
    pub fn from_slice(
        context: &Context,
        format: ImageFormat,
        shape: impl Into<ImageShape>,
        pixels: &[T],
    ) -> Result<Self> {
        Self::with_flags(context, format, shape, pixels, MemFlags::READ_WRITE)
    }

    /// As [`from_slice`](Self::from_slice), with the flags of [`Buffer::with_flags`]. Some formats
    /// are only for `READ_ONLY` images.
    ///
    /// # Errors
    /// As for [`from_slice`](Self::from_slice).
    pub fn with_flags(
        context: &Context,
        format: ImageFormat,
        shape: impl Into<ImageShape>,
        pixels: &[T],
        flags: MemFlags,
    ) -> Result<Self> {
        let shape = shape.into();
        Self::checked_size(context, format, shape)?;
        ensure!(
            shape.pixels() == Some(pixels.len()),
            "{} pixels do not make a {shape:?}",
            pixels.len()
        );
        // SAFETY: `pixels` holds the whole image.
        unsafe {
            Self::create(
                context,
                format,
                shape,
                flags,
                Contents::CopyOf(bytemuck::cast_slice(pixels)),
            )
        }
    }

    /// An image whose pixels are all zero. As [`Buffer::zeroed`], it does not wait for the device.
    ///
    /// # Errors
    /// As for [`from_slice`](Self::from_slice).
    pub fn zeroed(
        context: &Context,
        format: ImageFormat,
        shape: impl Into<ImageShape>,
    ) -> Result<Self> {
        Self::zeroed_with_flags(context, format, shape, MemFlags::READ_WRITE)
    }

    /// As [`zeroed`](Self::zeroed), with the flags of [`Buffer::with_flags`].
    ///
    /// # Errors
    /// As for [`from_slice`](Self::from_slice).
    pub fn zeroed_with_flags(
        context: &Context,
        format: ImageFormat,
        shape: impl Into<ImageShape>,
        flags: MemFlags,
    ) -> Result<Self> {
        // SAFETY: nothing is copied.
        unsafe { Self::create(context, format, shape.into(), flags, Contents::Zeros) }
    }

    /// The buffer's memory as an image, with the buffer's flags. Mapping either blocks commands on both.
    ///
    /// A line is an `image1d_buffer_t`, which needs OpenCL 1.2. A plane is an `image2d_t`, on devices
    /// with a `CL_DEVICE_IMAGE_PITCH_ALIGNMENT`, which its width must be a multiple of.
    ///
    /// # Errors
    /// As for [`from_slice`](Self::from_slice), and [`Error::Unsupported`] if the device has no such
    /// image of a buffer.
    pub fn from_buffer(
        buffer: &Buffer<T>,
        format: ImageFormat,
        shape: impl Into<ImageShape>,
    ) -> Result<Self> {
        let (context, shape) = (buffer.context(), shape.into());
        let size = Self::checked_size(context, format, shape)?;
        context.require_version("an image of a buffer", 1, 2)?;
        ensure!(
            shape.pixels() <= Some(buffer.len()),
            "{} pixels do not make a {shape:?}",
            buffer.len()
        );
        let (root, offset) = buffer.memory.root();
        let takes_sub_buffers = !context.order().faults().has(Fault::SubBufferHasNoImage);
        if !takes_sub_buffers && offset > 0 {
            return Err(
                context.devices()[0].lacks("an image of a sub-buffer", "a driver that has one")
            );
        }
        let storage = if takes_sub_buffers { &buffer.memory } else { root };
        let mut descriptor = cl_image_desc { buffer: storage.raw().0, ..shape.descriptor() };
        match shape {
            ImageShape::Line(_) => descriptor.image_type = MemObjectType::IMAGE1D_BUFFER.code(),
            ImageShape::Plane([width, _]) => {
                context.devices().iter().try_for_each(|device| require_pitch(width, device))?;
            }
            _ => ensure!(false, "a buffer can be a line or a plane, and not a {shape:?}"),
        }
        // SAFETY: the buffer is alive and holds the whole image, and we own the new reference.
        let memory = unsafe {
            let raw =
                ffi::clCreateImage(context.raw(), 0, &raw_format(format), &descriptor, ptr::null())
                    .map_err(|error| explain_refusal(error, buffer))?;
            Memory::new(raw, context, Some(Place { root, offset, size, is_image: true }))
        };
        if root.overlaps.get().is_some() {
            memory.sub_buffer.get_or_init(|| Arc::clone(storage));
        }
        Ok(Self::from_parts(memory, shape, format))
    }

    /// The size in bytes, if there can be such an image of `T`s.
    fn checked_size(context: &Context, format: ImageFormat, shape: ImageShape) -> Result<usize> {
        context.require_images("an image")?;
        let size = allocation_size::<T>(context, shape.pixels())?;
        ensure!(
            format.pixel_size() == Some(size_of::<T>()),
            "a `{}` is not one pixel of {} with {}",
            std::any::type_name::<T>(),
            format.order,
            format.data_type
        );
        Ok(size)
    }

    /// # Safety
    /// Bytes to copy are those of a whole image of this format and shape.
    unsafe fn create(
        context: &Context,
        format: ImageFormat,
        shape: ImageShape,
        flags: MemFlags,
        contents: Contents<'_>,
    ) -> Result<Self> {
        let size = Self::checked_size(context, format, shape)?;
        let (ours, layout) = (context.raw(), &raw_format(format));
        // SAFETY: as the caller promises, and each function is called only where the devices have
        // it. We own the new reference.
        let allocate = &|flags, _, pixels| unsafe {
            let raw = match (context.require_version("an image of this shape", 1, 2), shape) {
                (Ok(()), _) => ffi::clCreateImage(ours, flags, layout, &shape.descriptor(), pixels),
                (_, ImageShape::Plane([x, y])) => {
                    ffi::clCreateImage2D(ours, flags, layout, x, y, 0, pixels)
                }
                (_, ImageShape::Volume([x, y, z])) => {
                    ffi::clCreateImage3D(ours, flags, layout, x, y, z, 0, 0, pixels)
                }
                (Err(too_old), _) => Err(too_old),
            };
            raw.map(|raw| reference(context, raw))
        };
        let takes_commands = context.devices().iter().all(|device| {
            let blocks = matches!(shape, ImageShape::Volume(_))
                && device.facts().faults.has(Fault::VolumeFillBlocks);
            device.facts().has_images && !blocks && !device.crashes_on_images()
        });
        let recipe =
            Recipe { size, flags, shape: Shape::Image(shape.types().0, format, shape.size()) };
        // SAFETY: as the caller promises.
        let memory =
            unsafe { Creation { context, recipe, allocate, takes_commands }.make(contents) }?;
        Ok(Self::from_parts(memory, shape, format))
    }
}

fn raw_format(format: ImageFormat) -> cl_image_format {
    cl_image_format {
        image_channel_order: format.order.code(),
        image_channel_data_type: format.data_type.code(),
    }
}

/// A device that states no alignment for images may refuse every image of the host's memory.
fn explain_refusal<T>(error: Error, buffer: &Buffer<T>) -> Error {
    let is_hosts = buffer.flags().is_ok_and(|flags| flags.contains(MemFlags::USE_HOST_PTR));
    if !is_hosts || error.status() != Some(Status::INVALID_OPERATION) {
        return error;
    }
    let device = &buffer.context().devices()[0];
    device.lacks("an image of the host's memory", "a CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT")
}

#[inline]
fn require_pitch(width: usize, device: &Device) -> Result<()> {
    const KEY: &str = "CL_DEVICE_IMAGE_PITCH_ALIGNMENT";
    let alignment = device.image_pitch_alignment().unwrap_or(0) as usize;
    if alignment == 0 {
        return Err(device.lacks("a plane of a buffer", format_args!("a {KEY}")));
    }
    ensure!(
        width.is_multiple_of(alignment),
        "a plane of a buffer on {device:?} must be a multiple of {alignment} pixels wide ({KEY})"
    );
    Ok(())
}

impl<T> Image<T> {
    pub(in crate::object) fn from_parts(
        memory: Arc<Memory>,
        shape: ImageShape,
        format: ImageFormat,
    ) -> Self {
        let type_name = match (shape, format.order) {
            (ImageShape::Line(_), _) if memory.parent.is_some() => "image1d_buffer_t",
            (ImageShape::Plane(_), ChannelOrder::DEPTH) => "image2d_depth_t",
            (ImageShape::PlaneArray(_), ChannelOrder::DEPTH) => "image2d_array_depth_t",
            _ => shape.types().1,
        };
        Self { memory, shape, type_name, pixel: PhantomData }
    }

    /// The shape that the image was created with.
    pub fn shape(&self) -> ImageShape {
        self.shape
    }
}

impl<T> Clone for Image<T> {
    fn clone(&self) -> Self {
        Self { memory: Arc::clone(&self.memory), ..*self }
    }
}

impl Context {
    /// The formats that an image of this type can have.
    ///
    /// # Errors
    /// [`Error::Call`] if the driver refuses the type or the flags.
    #[inline]
    pub fn image_formats(&self, image_type: MemObjectType) -> Result<Vec<ImageFormat>> {
        self.image_formats_with_flags(image_type, MemFlags::READ_WRITE)
    }

    /// The formats that an image of this type and with these flags can have.
    ///
    /// # Errors
    /// [`Error::Call`] if the driver refuses the type or the flags.
    #[inline]
    pub fn image_formats_with_flags(
        &self,
        image_type: MemObjectType,
        flags: MemFlags,
    ) -> Result<Vec<ImageFormat>> {
        self.require_images("listing image formats")?;
        let flags = kernel_access(flags).bits();
        // SAFETY: the context is alive, and each call passes as much room as it states.
        let list = |room, out, count| unsafe {
            ffi::clGetSupportedImageFormats(self.raw(), flags, image_type.code(), room, out, count)
        };
        let mut count = 0;
        list(0, ptr::null_mut(), &raw mut count)?;
        let mut formats = vec![[0; 2]; count.min(MAX_FORMATS) as usize];
        if !formats.is_empty() {
            list(formats.len() as u32, formats.as_mut_ptr(), ptr::null_mut())?;
        }
        let typed = |[order, data_type]: [u32; 2]| {
            ImageFormat::new(ChannelOrder::from_code(order), ChannelType::from_code(data_type))
        };
        Ok(formats.into_iter().map(typed).collect())
    }

    #[inline]
    pub(in crate::object) fn require_images(&self, what: &'static str) -> Result<()> {
        if self.devices().iter().any(|device| device.facts().has_images) {
            return Ok(());
        }
        Err(self.devices()[0].lacks(what, "CL_DEVICE_IMAGE_SUPPORT"))
    }
}

memory_object!(Image);

#[cl_properties(sections("Memory"))]
impl<T> Image<T> {
    /// The layout of a pixel.
    #[cl_property("CL_IMAGE_FORMAT")]
    pub fn format(&self) -> Result<ImageFormat>;

    /// The width in pixels.
    #[cl_property("CL_IMAGE_WIDTH")]
    pub fn width(&self) -> Result<usize>;

    /// The height in pixels, or 0 in one dimension.
    #[cl_property("CL_IMAGE_HEIGHT")]
    pub fn height(&self) -> Result<usize>;

    /// The depth in pixels, or 0 below three dimensions.
    #[cl_property("CL_IMAGE_DEPTH")]
    pub fn depth(&self) -> Result<usize>;

    /// The images in an array, or 0.
    #[cl_property("CL_IMAGE_ARRAY_SIZE")]
    pub fn array_size(&self) -> Result<usize>;

    /// The bytes in a pixel.
    #[cl_property("CL_IMAGE_ELEMENT_SIZE")]
    pub fn element_size(&self) -> Result<usize>;

    /// The bytes from one row to the next.
    #[cl_property("CL_IMAGE_ROW_PITCH")]
    pub fn row_pitch(&self) -> Result<usize>;

    /// The bytes from one slice or layer to the next.
    #[cl_property("CL_IMAGE_SLICE_PITCH")]
    pub fn slice_pitch(&self) -> Result<usize>;

    /// The mipmap levels.
    #[cl_property("CL_IMAGE_NUM_MIP_LEVELS")]
    pub fn num_mip_levels(&self) -> Result<u32>;

    /// The samples in a pixel.
    #[cl_property("CL_IMAGE_NUM_SAMPLES")]
    pub fn num_samples(&self) -> Result<u32>;

    /// The address of the buffer that the image was made from, or null.
    #[cl_property("CL_IMAGE_BUFFER")]
    pub fn buffer_handle(&self) -> Result<Handle>;
}

memory_handle!(Image for Image);

impl<T> fmt::Debug for Image<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("shape", &self.shape)
            .field("format", &Shown(self.format()))
            .finish()
    }
}
