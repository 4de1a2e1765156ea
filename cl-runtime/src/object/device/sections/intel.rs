use crate::types::{
    FeatureCapabilitiesIntel, QueueFamilyIntel, UnifiedMemoryCapabilitiesIntel, Version,
};
use crate::{Device, Result, cl_properties, cl_property};

impl Device {
    /// An Intel GPU's architecture, release and revision, such as 12.55.8 for an Arc A770. For a
    /// device in a saved report, use [`Version::to_intel_architecture`].
    ///
    /// # Errors
    ///
    /// Fails if the driver does not answer `CL_DEVICE_IP_VERSION_INTEL`. Gives
    /// [`Error::Unsupported`](crate::Error::Unsupported) if the answer holds no architecture, as on
    /// a CPU.
    pub fn architecture_intel(&self) -> Result<Version> {
        let architecture = self.ip_version_intel()?.to_intel_architecture();
        architecture.ok_or_else(|| self.lacks("architecture_intel", "the IP version of a GPU"))
    }
}

#[cl_properties(section = "Intel")]
impl Device {
    /// The PCI device id.
    #[cl_property("CL_DEVICE_ID_INTEL")]
    pub fn id_intel(&self) -> Result<u32>;

    /// The version of the hardware, read as a `cl_version`. For the numbers that Intel uses, see
    /// [`architecture_intel`](Self::architecture_intel).
    #[cl_property("CL_DEVICE_IP_VERSION_INTEL")]
    pub fn ip_version_intel(&self) -> Result<Version>;

    /// The number of slices in the device.
    #[cl_property("CL_DEVICE_NUM_SLICES_INTEL")]
    pub fn num_slices_intel(&self) -> Result<u32>;

    /// The maximum number of sub-slices in a slice.
    #[cl_property("CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL")]
    pub fn num_sub_slices_per_slice_intel(&self) -> Result<u32>;

    /// The maximum number of execution units in a sub-slice.
    #[cl_property("CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL")]
    pub fn num_eus_per_sub_slice_intel(&self) -> Result<u32>;

    /// The number of hardware threads in an execution unit.
    #[cl_property("CL_DEVICE_NUM_THREADS_PER_EU_INTEL")]
    pub fn num_threads_per_eu_intel(&self) -> Result<u32>;

    /// The special instructions that the device has, such as DP4A and DPAS.
    #[cl_property("CL_DEVICE_FEATURE_CAPABILITIES_INTEL")]
    pub fn feature_capabilities_intel(&self) -> Result<FeatureCapabilitiesIntel>;

    /// The sub-group sizes that a kernel can require.
    #[cl_property("CL_DEVICE_SUB_GROUP_SIZES_INTEL")]
    pub fn sub_group_sizes_intel(&self) -> Result<Vec<usize>>;

    /// The device's families of queues.
    #[cl_property("CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL")]
    pub fn queue_family_properties_intel(&self) -> Result<Vec<QueueFamilyIntel>>;

    /// How the device can access host allocations of unified shared memory (USM).
    #[cl_property("CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL")]
    pub fn host_mem_capabilities_intel(&self) -> Result<UnifiedMemoryCapabilitiesIntel>;

    /// How the device can access its own allocations of unified shared memory (USM).
    #[cl_property("CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL")]
    pub fn device_mem_capabilities_intel(&self) -> Result<UnifiedMemoryCapabilitiesIntel>;

    /// How the device can access unified shared memory (USM) that it shares with the host.
    #[cl_property("CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL")]
    pub fn single_device_shared_mem_capabilities_intel(
        &self,
    ) -> Result<UnifiedMemoryCapabilitiesIntel>;

    /// How the device can access unified shared memory (USM) that it shares with other devices.
    #[cl_property("CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL")]
    pub fn cross_device_shared_mem_capabilities_intel(
        &self,
    ) -> Result<UnifiedMemoryCapabilitiesIntel>;

    /// How the device can access memory from the host's own allocator, such as `malloc`.
    #[cl_property("CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL")]
    pub fn shared_system_mem_capabilities_intel(&self) -> Result<UnifiedMemoryCapabilitiesIntel>;

    /// The maximum width of a planar YUV image, in pixels.
    #[cl_property("CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL")]
    pub fn planar_yuv_max_width_intel(&self) -> Result<usize>;

    /// The maximum height of a planar YUV image, in pixels.
    #[cl_property("CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL")]
    pub fn planar_yuv_max_height_intel(&self) -> Result<usize>;

    /// How many combinations of graphics APIs can share one context.
    #[cl_property("CL_DEVICE_NUM_SIMULTANEOUS_INTEROPS_INTEL")]
    pub fn num_simultaneous_interops_intel(&self) -> Result<u32>;

    /// The combinations of graphics APIs that can share one context. Each is a list of context
    /// properties that ends with a zero.
    #[cl_property("CL_DEVICE_SIMULTANEOUS_INTEROPS_INTEL")]
    pub fn simultaneous_interops_intel(&self) -> Result<Vec<u32>>;

    /// The version of the motion estimation kernels.
    #[cl_property("CL_DEVICE_ME_VERSION_INTEL")]
    pub fn me_version_intel(&self) -> Result<u32>;

    /// The version of AVC motion estimation that kernels can call.
    #[cl_property("CL_DEVICE_AVC_ME_VERSION_INTEL")]
    pub fn avc_me_version_intel(&self) -> Result<u32>;

    /// Whether kernels that use AVC motion estimation can also sample images.
    #[cl_property("CL_DEVICE_AVC_ME_SUPPORTS_TEXTURE_SAMPLER_USE_INTEL")]
    pub fn avc_me_supports_texture_sampler_use_intel(&self) -> Result<bool>;

    /// Whether kernels that use AVC motion estimation can be pre-empted.
    #[cl_property("CL_DEVICE_AVC_ME_SUPPORTS_PREEMPTION_INTEL")]
    pub fn avc_me_supports_preemption_intel(&self) -> Result<bool>;
}
