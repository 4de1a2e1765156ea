use crate::{Device, Result, cl_properties, cl_property};

#[cl_properties(section = "Images")]
impl Device {
    /// Whether the device has images and samplers.
    #[cl_property("CL_DEVICE_IMAGE_SUPPORT")]
    pub fn image_support(&self) -> Result<bool>;

    /// The widest 1D or 2D image.
    #[cl_property("CL_DEVICE_IMAGE2D_MAX_WIDTH")]
    pub fn image2d_max_width(&self) -> Result<usize>;

    /// The tallest 2D image.
    #[cl_property("CL_DEVICE_IMAGE2D_MAX_HEIGHT")]
    pub fn image2d_max_height(&self) -> Result<usize>;

    /// The widest 3D image.
    #[cl_property("CL_DEVICE_IMAGE3D_MAX_WIDTH")]
    pub fn image3d_max_width(&self) -> Result<usize>;

    /// The tallest 3D image.
    #[cl_property("CL_DEVICE_IMAGE3D_MAX_HEIGHT")]
    pub fn image3d_max_height(&self) -> Result<usize>;

    /// The deepest 3D image.
    #[cl_property("CL_DEVICE_IMAGE3D_MAX_DEPTH")]
    pub fn image3d_max_depth(&self) -> Result<usize>;

    /// The most pixels in a 1D image made from a buffer.
    #[cl_property("CL_DEVICE_IMAGE_MAX_BUFFER_SIZE")]
    pub fn image_max_buffer_size(&self) -> Result<usize>;

    /// The most images in an image array.
    #[cl_property("CL_DEVICE_IMAGE_MAX_ARRAY_SIZE")]
    pub fn image_max_array_size(&self) -> Result<usize>;

    /// The row alignment of a 2D image made from a buffer, in pixels.
    #[cl_property("CL_DEVICE_IMAGE_PITCH_ALIGNMENT")]
    pub fn image_pitch_alignment(&self) -> Result<u32>;

    /// The alignment of such an image's host memory, in pixels.
    #[cl_property("CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT")]
    pub fn image_base_address_alignment(&self) -> Result<u32>;

    /// The most `read_only` images of a kernel.
    #[cl_property("CL_DEVICE_MAX_READ_IMAGE_ARGS")]
    pub fn max_read_image_args(&self) -> Result<u32>;

    /// The most `write_only` images of a kernel.
    #[cl_property("CL_DEVICE_MAX_WRITE_IMAGE_ARGS")]
    pub fn max_write_image_args(&self) -> Result<u32>;

    /// The most `read_write` images of a kernel.
    #[cl_property("CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS")]
    pub fn max_read_write_image_args(&self) -> Result<u32>;

    /// The most samplers of a kernel.
    #[cl_property("CL_DEVICE_MAX_SAMPLERS")]
    pub fn max_samplers(&self) -> Result<u32>;
}
