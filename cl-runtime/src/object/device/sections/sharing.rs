use crate::types::{
    AffinityDomain, AffinityDomainExt, Handle, MemoryHandleType, PartitionScheme,
    PartitionSchemeExt, PartitionType, SemaphoreHandleType, SemaphoreType,
};
use crate::{Device, Result, cl_properties, cl_property};

#[cl_properties(section = "Sharing")]
impl Device {
    /// Whether the device prefers that the program itself synchronise objects shared with OpenGL or
    /// Direct3D.
    #[cl_property("CL_DEVICE_PREFERRED_INTEROP_USER_SYNC")]
    pub fn preferred_interop_user_sync(&self) -> Result<bool>;

    /// The types of handle from which the device can import another API's memory.
    #[cl_property("CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR")]
    pub fn external_memory_import_handle_types_khr(&self) -> Result<Vec<MemoryHandleType>>;

    /// The types of handle whose imported images the device assumes to have a linear layout.
    #[cl_property("CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR")]
    pub fn external_memory_import_assume_linear_images_handle_types_khr(
        &self,
    ) -> Result<Vec<MemoryHandleType>>;

    /// The types of semaphore that the device supports.
    #[cl_property("CL_DEVICE_SEMAPHORE_TYPES_KHR")]
    pub fn semaphore_types_khr(&self) -> Result<Vec<SemaphoreType>>;

    /// The types of handle from which the device can import a semaphore.
    #[cl_property("CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR")]
    pub fn semaphore_import_handle_types_khr(&self) -> Result<Vec<SemaphoreHandleType>>;

    /// The types of handle to which the device can export a semaphore.
    #[cl_property("CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR")]
    pub fn semaphore_export_handle_types_khr(&self) -> Result<Vec<SemaphoreHandleType>>;
}

#[cl_properties(section = "Partitioning")]
impl Device {
    /// The maximum number of sub-devices that the device can be partitioned into.
    #[cl_property("CL_DEVICE_PARTITION_MAX_SUB_DEVICES")]
    pub fn partition_max_sub_devices(&self) -> Result<u32>;

    /// The ways in which the device can be partitioned.
    #[cl_property("CL_DEVICE_PARTITION_PROPERTIES")]
    pub fn partition_properties(&self) -> Result<Vec<PartitionScheme>>;

    /// The levels of the memory hierarchy along which the device can be partitioned.
    #[cl_property("CL_DEVICE_PARTITION_AFFINITY_DOMAIN")]
    pub fn partition_affinity_domain(&self) -> Result<AffinityDomain>;

    /// How this sub-device was partitioned from its parent.
    #[cl_property("CL_DEVICE_PARTITION_TYPE")]
    pub fn partition_type(&self) -> Result<PartitionType>;

    /// The handle of this sub-device's parent, or null for a root device.
    #[cl_property("CL_DEVICE_PARENT_DEVICE")]
    pub fn parent_device_handle(&self) -> Result<Handle>;

    /// A sub-device's reference count, or 1 for a root device.
    #[cl_property("CL_DEVICE_REFERENCE_COUNT")]
    pub fn reference_count(&self) -> Result<u32>;

    /// The ways in which the device can be partitioned under `cl_ext_device_fission`.
    #[cl_property("CL_DEVICE_PARTITION_TYPES_EXT")]
    pub fn partition_types_ext(&self) -> Result<Vec<PartitionSchemeExt>>;

    /// The levels of the memory hierarchy along which the device can be partitioned under
    /// `cl_ext_device_fission`.
    #[cl_property("CL_DEVICE_AFFINITY_DOMAINS_EXT")]
    pub fn affinity_domains_ext(&self) -> Result<Vec<AffinityDomainExt>>;

    /// How this sub-device was partitioned from its parent under `cl_ext_device_fission`.
    #[cl_property("CL_DEVICE_PARTITION_STYLE_EXT")]
    pub fn partition_style_ext(&self) -> Result<PartitionType>;

    /// The handle of this sub-device's parent under `cl_ext_device_fission`.
    #[cl_property("CL_DEVICE_PARENT_DEVICE_EXT")]
    pub fn parent_device_ext_handle(&self) -> Result<Handle>;

    /// The device's reference count under `cl_ext_device_fission`.
    #[cl_property("CL_DEVICE_REFERENCE_COUNT_EXT")]
    pub fn reference_count_ext(&self) -> Result<u32>;
}
