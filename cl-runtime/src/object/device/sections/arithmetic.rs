use crate::types::{DotProductAcceleration, DotProductCapabilities, FpConfig};
use crate::{Device, Result, cl_properties, cl_property};

#[cl_properties(section = "Arithmetic")]
impl Device {
    /// The rounding modes and other capabilities of `half` arithmetic.
    #[cl_property("CL_DEVICE_HALF_FP_CONFIG")]
    pub fn half_fp_config(&self) -> Result<FpConfig>;

    /// The rounding modes and other capabilities of `float` arithmetic.
    #[cl_property("CL_DEVICE_SINGLE_FP_CONFIG")]
    pub fn single_fp_config(&self) -> Result<FpConfig>;

    /// The rounding modes and other capabilities of `double` arithmetic. Empty if the device has no
    /// double precision.
    #[cl_property("CL_DEVICE_DOUBLE_FP_CONFIG")]
    pub fn double_fp_config(&self) -> Result<FpConfig>;

    /// The preferred number of elements in a vector of `char`.
    #[cl_property("CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR")]
    pub fn preferred_vector_width_char(&self) -> Result<u32>;

    /// The preferred number of elements in a vector of `short`.
    #[cl_property("CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT")]
    pub fn preferred_vector_width_short(&self) -> Result<u32>;

    /// The preferred number of elements in a vector of `int`.
    #[cl_property("CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT")]
    pub fn preferred_vector_width_int(&self) -> Result<u32>;

    /// The preferred number of elements in a vector of `long`.
    #[cl_property("CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG")]
    pub fn preferred_vector_width_long(&self) -> Result<u32>;

    /// The preferred number of elements in a vector of `half`, or 0 if the device lacks that type.
    #[cl_property("CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF")]
    pub fn preferred_vector_width_half(&self) -> Result<u32>;

    /// The preferred number of elements in a vector of `float`.
    #[cl_property("CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT")]
    pub fn preferred_vector_width_float(&self) -> Result<u32>;

    /// The preferred number of elements in a vector of `double`, or 0 if the device lacks that
    /// type.
    #[cl_property("CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE")]
    pub fn preferred_vector_width_double(&self) -> Result<u32>;

    /// How many `char`s one instruction handles.
    #[cl_property("CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR")]
    pub fn native_vector_width_char(&self) -> Result<u32>;

    /// How many `short`s one instruction handles.
    #[cl_property("CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT")]
    pub fn native_vector_width_short(&self) -> Result<u32>;

    /// How many `int`s one instruction handles.
    #[cl_property("CL_DEVICE_NATIVE_VECTOR_WIDTH_INT")]
    pub fn native_vector_width_int(&self) -> Result<u32>;

    /// How many `long`s one instruction handles.
    #[cl_property("CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG")]
    pub fn native_vector_width_long(&self) -> Result<u32>;

    /// How many `half`s one instruction handles.
    #[cl_property("CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF")]
    pub fn native_vector_width_half(&self) -> Result<u32>;

    /// How many `float`s one instruction handles.
    #[cl_property("CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT")]
    pub fn native_vector_width_float(&self) -> Result<u32>;

    /// How many `double`s one instruction handles.
    #[cl_property("CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE")]
    pub fn native_vector_width_double(&self) -> Result<u32>;

    /// The operand types of integer dot products.
    #[cl_property("CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR")]
    pub fn integer_dot_product_capabilities_khr(&self) -> Result<DotProductCapabilities>;

    /// Which dot products of 8-bit vectors the hardware speeds up.
    #[cl_property("CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR")]
    pub fn integer_dot_product_acceleration_properties_8bit_khr(
        &self,
    ) -> Result<DotProductAcceleration>;

    /// Which dot products of packed bytes the hardware speeds up.
    #[cl_property("CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR")]
    pub fn integer_dot_product_acceleration_properties_4x8bit_packed_khr(
        &self,
    ) -> Result<DotProductAcceleration>;
}
