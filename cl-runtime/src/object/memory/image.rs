use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, ptr};

use bytemuck::Pod;
use opencl_sys::{cl_image_desc, cl_image_format};

use super::{Memory, allocation_size, creation_flags, zeros};
use crate::ffi::{self, Raw};
use crate::object::{Context, Shown};
use crate::types::{ChannelOrder, ChannelType, Handle, ImageFormat, MemFlags, MemObjectType};
use crate::{Result, cl_properties, cl_property};

/// The most formats that we believe a driver has.
const MAX_FORMATS: u32 = 4096;

/// Pixels that kernels read through a sampler. It is always initialised.
///
/// `T` is one pixel as the host holds it, such as `[u8; 4]` for `RGBA` with `UNORM_INT8`.
pub struct Image<T> {
    pub(in crate::object) memory: Arc<Memory>,
    shape: ImageShape,
    pixel: PhantomData<fn(T) -> T>,
}

/// An image's dimensions in pixels. `[width, height]` and the like convert to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageShape {
    /// A width.
    Line(usize),
    /// A width and a height.
    Plane([usize; 2]),
    /// A width, a height and a depth.
    Volume([usize; 3]),
    /// A width and a number of layers.
    LineArray([usize; 2]),
    /// A width, a height and a number of layers.
    PlaneArray([usize; 3]),
}

impl From<usize> for ImageShape {
    fn from(width: usize) -> Self {
        Self::Line(width)
    }
}

impl From<[usize; 2]> for ImageShape {
    fn from(size: [usize; 2]) -> Self {
        Self::Plane(size)
    }
}

impl From<[usize; 3]> for ImageShape {
    fn from(size: [usize; 3]) -> Self {
        Self::Volume(size)
    }
}

impl ImageShape {
    pub(in crate::object) fn size(self) -> [usize; 3] {
        match self {
            Self::Line(width) => [width, 1, 1],
            Self::Plane([x, y]) | Self::LineArray([x, y]) => [x, y, 1],
            Self::Volume(size) | Self::PlaneArray(size) => size,
        }
    }

    fn pixels(self) -> Option<usize> {
        self.size().into_iter().try_fold(1, usize::checked_mul)
    }

    /// The object type, and its name in OpenCL C.
    pub(in crate::object) fn types(self) -> (MemObjectType, &'static str) {
        match self {
            Self::Line(_) => (MemObjectType::IMAGE1D, "image1d_t"),
            Self::Plane(_) => (MemObjectType::IMAGE2D, "image2d_t"),
            Self::Volume(_) => (MemObjectType::IMAGE3D, "image3d_t"),
            Self::LineArray(_) => (MemObjectType::IMAGE1D_ARRAY, "image1d_array_t"),
            Self::PlaneArray(_) => (MemObjectType::IMAGE2D_ARRAY, "image2d_array_t"),
        }
    }

    fn descriptor(self) -> cl_image_desc {
        let (image_height, image_depth, image_array_size) = match self {
            Self::Line(_) => (0, 0, 0),
            Self::Plane([_, height]) => (height, 0, 0),
            Self::Volume([_, height, depth]) => (height, depth, 0),
            Self::LineArray([_, layers]) => (0, 0, layers),
            Self::PlaneArray([_, height, layers]) => (height, 0, layers),
        };
        // SAFETY: the struct holds only numbers and a pointer, for all of which zero is "unused".
        let unused = unsafe { std::mem::zeroed() };
        let (image_type, image_width) = (self.types().0.code(), self.size()[0]);
        cl_image_desc {
            image_type,
            image_width,
            image_height,
            image_depth,
            image_array_size,
            ..unused
        }
    }
}

impl<T: Pod> Image<T> {
    /// An image that starts as a copy of `pixels`, row after row.
    pub fn from_slice(
        context: &Context,
        format: ImageFormat,
        shape: impl Into<ImageShape>,
        pixels: &[T],
    ) -> Result<Self> {
        let shape = shape.into();
        context.require_images("an image")?;
        allocation_size::<T>(context, shape.pixels())?;
        ensure!(
            shape.pixels() == Some(pixels.len()),
            "{} pixels do not make a {shape:?}",
            pixels.len()
        );
        ensure!(
            format.pixel_size() == Some(size_of::<T>()),
            "a `{}` is not one pixel of {} with {}",
            std::any::type_name::<T>(),
            format.order,
            format.data_type
        );
        // SAFETY: `pixels` holds the whole image, and we own the new reference.
        let memory = unsafe {
            Memory::new(create(context, format, shape, pixels.as_ptr().cast())?, context, None)
        };
        Ok(Self::from_parts(memory, shape))
    }

    /// An image whose pixels are all zero.
    pub fn zeroed(
        context: &Context,
        format: ImageFormat,
        shape: impl Into<ImageShape>,
    ) -> Result<Self> {
        let shape = shape.into();
        let size = allocation_size::<T>(context, shape.pixels())?;
        Self::from_slice(context, format, shape, &zeros(size / size_of::<T>())?)
    }
}

/// # Safety
/// `pixels` points at a whole image of this format and shape.
unsafe fn create(
    context: &Context,
    format: ImageFormat,
    shape: ImageShape,
    pixels: *const std::ffi::c_void,
) -> Result<Raw> {
    let (raw, flags) = (context.raw(), creation_flags(MemFlags::READ_WRITE)?);
    let format = &cl_image_format {
        image_channel_order: format.order.code(),
        image_channel_data_type: format.data_type.code(),
    };
    // SAFETY: as the caller promises, and each function is called only where the devices have it.
    unsafe {
        match (context.require_version("an image of this shape", 1, 2), shape) {
            (Ok(()), _) => ffi::clCreateImage(raw, flags, format, &shape.descriptor(), pixels),
            (_, ImageShape::Plane([x, y])) => {
                ffi::clCreateImage2D(raw, flags, format, x, y, 0, pixels)
            }
            (_, ImageShape::Volume([x, y, z])) => {
                ffi::clCreateImage3D(raw, flags, format, x, y, z, 0, 0, pixels)
            }
            (Err(too_old), _) => Err(too_old),
        }
    }
}

impl<T> Image<T> {
    pub(in crate::object) fn from_parts(memory: Arc<Memory>, shape: ImageShape) -> Self {
        Self { memory, shape, pixel: PhantomData }
    }

    /// The shape that it was created with.
    pub fn shape(&self) -> ImageShape {
        self.shape
    }
}

impl Context {
    /// The formats that an image of this type can have.
    pub fn image_formats(&self, image_type: MemObjectType) -> Result<Vec<ImageFormat>> {
        self.require_images("listing image formats")?;
        // SAFETY: the context is alive, and each call passes as much room as it states.
        let list = |room, out, count| unsafe {
            let flags = MemFlags::READ_WRITE.bits();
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

    /// The address of the buffer that it was made from, or null.
    #[cl_property("CL_IMAGE_BUFFER")]
    pub fn buffer_handle(&self) -> Result<Handle>;
}

raw_handle!(<T> Image for Image<T>, |image, query| image.memory.raw(), image.context().support(query));

impl<T> fmt::Debug for Image<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("shape", &self.shape)
            .field("format", &Shown(self.format()))
            .finish()
    }
}
