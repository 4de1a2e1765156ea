use crate::{Device, Result, cl_properties, cl_property};

#[cl_properties(section = "Images")]
impl Device {
    /// Whether the device has images and samplers.
    #[cl_property("CL_DEVICE_IMAGE_SUPPORT")]
    pub fn image_support(&self) -> Result<bool>;

    /// The maximum width of a 1D or 2D image, in pixels.
    #[cl_property("CL_DEVICE_IMAGE2D_MAX_WIDTH")]
    pub fn image2d_max_width(&self) -> Result<usize>;

    /// The maximum height of a 2D image, in pixels.
    #[cl_property("CL_DEVICE_IMAGE2D_MAX_HEIGHT")]
    pub fn image2d_max_height(&self) -> Result<usize>;

    /// The maximum width of a 3D image, in pixels.
    #[cl_property("CL_DEVICE_IMAGE3D_MAX_WIDTH")]
    pub fn image3d_max_width(&self) -> Result<usize>;

    /// The maximum height of a 3D image, in pixels.
    #[cl_property("CL_DEVICE_IMAGE3D_MAX_HEIGHT")]
    pub fn image3d_max_height(&self) -> Result<usize>;

    /// The maximum depth of a 3D image, in pixels.
    #[cl_property("CL_DEVICE_IMAGE3D_MAX_DEPTH")]
    pub fn image3d_max_depth(&self) -> Result<usize>;

    /// The maximum number of pixels in a 1D image made from a buffer.
    #[cl_property("CL_DEVICE_IMAGE_MAX_BUFFER_SIZE")]
    pub fn image_max_buffer_size(&self) -> Result<usize>;

    /// The maximum number of images in an image array.
    #[cl_property("CL_DEVICE_IMAGE_MAX_ARRAY_SIZE")]
    pub fn image_max_array_size(&self) -> Result<usize>;

    /// The row alignment of a 2D image made from a buffer, in pixels.
    #[cl_property("CL_DEVICE_IMAGE_PITCH_ALIGNMENT")]
    pub fn image_pitch_alignment(&self) -> Result<u32>;

    /// The alignment of the host memory of a 2D image made from a buffer, in pixels.
    #[cl_property("CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT")]
    pub fn image_base_address_alignment(&self) -> Result<u32>;

    /// The maximum number of `read_only` image arguments of a kernel.
    #[cl_property("CL_DEVICE_MAX_READ_IMAGE_ARGS")]
    pub fn max_read_image_args(&self) -> Result<u32>;

    /// The maximum number of `write_only` image arguments of a kernel.
    #[cl_property("CL_DEVICE_MAX_WRITE_IMAGE_ARGS")]
    pub fn max_write_image_args(&self) -> Result<u32>;

    /// The maximum number of `read_write` image arguments of a kernel.
    #[cl_property("CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS")]
    pub fn max_read_write_image_args(&self) -> Result<u32>;

    /// The maximum number of samplers of a kernel.
    #[cl_property("CL_DEVICE_MAX_SAMPLERS")]
    pub fn max_samplers(&self) -> Result<u32>;
}
