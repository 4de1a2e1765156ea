use crate::types::{NameVersion, Version};
use crate::{Device, Result, cl_properties, cl_property};

#[cl_properties(section = "Languages")]
impl Device {
    /// Whether the device has a compiler, to build programs from source.
    #[cl_property("CL_DEVICE_COMPILER_AVAILABLE")]
    pub fn compiler_available(&self) -> Result<bool>;

    /// Whether the device has a linker, to link compiled programs.
    #[cl_property("CL_DEVICE_LINKER_AVAILABLE")]
    pub fn linker_available(&self) -> Result<bool>;

    /// The newest fully backward compatible version of OpenCL C that the device compiles, followed
    /// by the vendor's own text.
    #[cl_property("CL_DEVICE_OPENCL_C_VERSION")]
    pub fn opencl_c_version(&self) -> Result<String>;

    /// The newest fully backward compatible version of OpenCL C that the device compiles, as
    /// numbers.
    #[cl_property("CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR")]
    pub fn opencl_c_numeric_version_khr(&self) -> Result<Version>;

    /// Every version of OpenCL C that the device compiles.
    #[cl_property("CL_DEVICE_OPENCL_C_ALL_VERSIONS")]
    pub fn opencl_c_all_versions(&self) -> Result<Vec<NameVersion>>;

    /// The optional features of OpenCL C that the device has.
    #[cl_property("CL_DEVICE_OPENCL_C_FEATURES")]
    pub fn opencl_c_features(&self) -> Result<Vec<NameVersion>>;

    /// The version of C++ for OpenCL that the device compiles.
    #[cl_property("CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT")]
    pub fn cxx_for_opencl_numeric_version_ext(&self) -> Result<Version>;

    /// The intermediate languages that the device loads, such as `SPIR-V_1.2`.
    #[cl_property("CL_DEVICE_IL_VERSION")]
    pub fn il_version(&self) -> Result<Vec<String>>;

    /// The intermediate languages that the device loads, with their versions as numbers.
    #[cl_property("CL_DEVICE_ILS_WITH_VERSION")]
    pub fn ils_with_version(&self) -> Result<Vec<NameVersion>>;

    /// The versions of SPIR, the forerunner of SPIR-V, that the device loads.
    #[cl_property("CL_DEVICE_SPIR_VERSIONS")]
    pub fn spir_versions(&self) -> Result<Vec<String>>;

    /// The extended instruction sets that SPIR-V modules can use.
    #[cl_property("CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR")]
    pub fn spirv_extended_instruction_sets_khr(&self) -> Result<Vec<String>>;

    /// The extensions that SPIR-V modules can use.
    #[cl_property("CL_DEVICE_SPIRV_EXTENSIONS_KHR")]
    pub fn spirv_extensions_khr(&self) -> Result<Vec<String>>;

    /// The capabilities that SPIR-V modules can declare, by number.
    #[cl_property("CL_DEVICE_SPIRV_CAPABILITIES_KHR")]
    pub fn spirv_capabilities_khr(&self) -> Result<Vec<u32>>;

    /// The names of the kernels built into the device.
    #[cl_property("CL_DEVICE_BUILT_IN_KERNELS")]
    pub fn built_in_kernels(&self) -> Result<Vec<String>>;

    /// The kernels built into the device, with their versions.
    #[cl_property("CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION")]
    pub fn built_in_kernels_with_version(&self) -> Result<Vec<NameVersion>>;
}

#[cl_properties(section = "Extensions")]
impl Device {
    /// The names of the device's extensions, in the driver's order.
    #[cl_property("CL_DEVICE_EXTENSIONS")]
    pub fn extensions(&self) -> Result<Vec<String>>;

    /// The device's extensions, with their versions.
    #[cl_property("CL_DEVICE_EXTENSIONS_WITH_VERSION")]
    pub fn extensions_with_version(&self) -> Result<Vec<NameVersion>>;
}
