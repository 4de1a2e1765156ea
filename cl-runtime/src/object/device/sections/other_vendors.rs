use crate::types::{
    ControlledTerminationArm, DeviceEnqueueCapabilities, MemAllocFlagsImg, SchedulingControlsArm,
    SchedulingControlsImg, SvmCapabilities, SvmCapabilitiesArm,
};
use crate::{Device, Result, cl_properties, cl_property};

#[cl_properties(section = "Arm")]
impl Device {
    /// One bit for each core that is present.
    #[cl_property("CL_DEVICE_COMPUTE_UNITS_BITFIELD_ARM")]
    pub fn compute_units_bitfield_arm(&self) -> Result<u64>;

    /// One bit for each job slot that a queue can choose.
    #[cl_property("CL_DEVICE_JOB_SLOTS_ARM")]
    pub fn job_slots_arm(&self) -> Result<u32>;

    /// The kinds of shared virtual memory that the device supports through Arm's extension, which
    /// predates OpenCL 2.0.
    #[cl_property("CL_DEVICE_SVM_CAPABILITIES_ARM")]
    pub fn svm_capabilities_arm(&self) -> Result<SvmCapabilitiesArm>;

    /// The device's scheduling controls.
    #[cl_property("CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_ARM")]
    pub fn scheduling_controls_capabilities_arm(&self) -> Result<SchedulingControlsArm>;

    /// The maximum number of warps that a compute unit runs at once.
    #[cl_property("CL_DEVICE_MAX_WARP_COUNT_ARM")]
    pub fn max_warp_count_arm(&self) -> Result<u32>;

    /// The register counts that a build can ask for.
    #[cl_property("CL_DEVICE_SUPPORTED_REGISTER_ALLOCATIONS_ARM")]
    pub fn supported_register_allocations_arm(&self) -> Result<Vec<i32>>;

    /// How a kernel can end itself early.
    #[cl_property("CL_DEVICE_CONTROLLED_TERMINATION_CAPABILITIES_ARM")]
    pub fn controlled_termination_capabilities_arm(&self) -> Result<ControlledTerminationArm>;
}

#[cl_properties(section = "Imagination")]
impl Device {
    /// The allocation flags that the device accepts.
    #[cl_property("CL_DEVICE_MEMORY_CAPABILITIES_IMG")]
    pub fn memory_capabilities_img(&self) -> Result<MemAllocFlagsImg>;

    /// The device's scheduling controls.
    #[cl_property("CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_IMG")]
    pub fn scheduling_controls_capabilities_img(&self) -> Result<SchedulingControlsImg>;

    /// The kinds of shared virtual memory under work-group protection.
    #[cl_property("CL_DEVICE_WORKGROUP_PROTECTION_SVM_CAPABILITIES_IMG")]
    pub fn workgroup_protection_svm_capabilities_img(&self) -> Result<SvmCapabilities>;

    /// Whether kernels can enqueue kernels under work-group protection.
    #[cl_property("CL_DEVICE_WORKGROUP_PROTECTION_DEVICE_ENQUEUE_CAPABILITIES_IMG")]
    pub fn workgroup_protection_device_enqueue_capabilities_img(
        &self,
    ) -> Result<DeviceEnqueueCapabilities>;

    /// The memory that the device's safety mechanisms take, in bytes.
    #[cl_property("CL_DEVICE_SAFETY_MEM_SIZE_IMG")]
    pub fn safety_mem_size_img(&self) -> Result<u64>;
}

#[cl_properties(section = "Qualcomm")]
impl Device {
    /// The device's page size, in bytes.
    #[cl_property("CL_DEVICE_PAGE_SIZE_QCOM")]
    pub fn page_size_qcom(&self) -> Result<usize>;

    /// The padding that imported host memory needs, in bytes.
    #[cl_property("CL_DEVICE_EXT_MEM_PADDING_IN_BYTES_QCOM")]
    pub fn ext_mem_padding_in_bytes_qcom(&self) -> Result<usize>;
}

#[cl_properties(section = "Altera")]
impl Device {
    /// The temperature of the die, in degrees Celsius.
    #[cl_property("CL_DEVICE_CORE_TEMPERATURE_ALTERA")]
    pub fn core_temperature_altera(&self) -> Result<i32>;
}
