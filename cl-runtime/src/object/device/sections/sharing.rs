use crate::types::{
    AffinityDomain, AffinityDomainExt, Handle, MemoryHandleType, PartitionScheme,
    PartitionSchemeExt, PartitionType, SemaphoreHandleType, SemaphoreType,
};
use crate::{Device, Result, cl_properties, cl_property};

#[cl_properties(section = "Sharing")]
impl Device {
    /// Whether the program had better synchronise shared objects itself.
    #[cl_property("CL_DEVICE_PREFERRED_INTEROP_USER_SYNC")]
    pub fn preferred_interop_user_sync(&self) -> Result<bool>;

    /// The handles through which it takes in other APIs' memory.
    #[cl_property("CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR")]
    pub fn external_memory_import_handle_types_khr(&self) -> Result<Vec<MemoryHandleType>>;

    /// The handles whose images it takes to be laid out in rows.
    #[cl_property("CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR")]
    pub fn external_memory_import_assume_linear_images_handle_types_khr(
        &self,
    ) -> Result<Vec<MemoryHandleType>>;

    /// The kinds of semaphore.
    #[cl_property("CL_DEVICE_SEMAPHORE_TYPES_KHR")]
    pub fn semaphore_types_khr(&self) -> Result<Vec<SemaphoreType>>;

    /// The handles through which it takes in semaphores.
    #[cl_property("CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR")]
    pub fn semaphore_import_handle_types_khr(&self) -> Result<Vec<SemaphoreHandleType>>;

    /// The handles through which it gives out semaphores.
    #[cl_property("CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR")]
    pub fn semaphore_export_handle_types_khr(&self) -> Result<Vec<SemaphoreHandleType>>;
}

#[cl_properties(section = "Partitioning")]
impl Device {
    /// The most sub-devices that it can be split into.
    #[cl_property("CL_DEVICE_PARTITION_MAX_SUB_DEVICES")]
    pub fn partition_max_sub_devices(&self) -> Result<u32>;

    /// The ways in which it can be split.
    #[cl_property("CL_DEVICE_PARTITION_PROPERTIES")]
    pub fn partition_properties(&self) -> Result<Vec<PartitionScheme>>;

    /// The levels of the memory hierarchy along which it can be split.
    #[cl_property("CL_DEVICE_PARTITION_AFFINITY_DOMAIN")]
    pub fn partition_affinity_domain(&self) -> Result<AffinityDomain>;

    /// How it was split from its parent.
    #[cl_property("CL_DEVICE_PARTITION_TYPE")]
    pub fn partition_type(&self) -> Result<PartitionType>;

    /// The address of the device that it was split from, or null.
    #[cl_property("CL_DEVICE_PARENT_DEVICE")]
    pub fn parent_device_handle(&self) -> Result<Handle>;

    /// A sub-device's reference count, and 1 on any other.
    #[cl_property("CL_DEVICE_REFERENCE_COUNT")]
    pub fn reference_count(&self) -> Result<u32>;

    /// The ways in which it can be split, before OpenCL 1.2.
    #[cl_property("CL_DEVICE_PARTITION_TYPES_EXT")]
    pub fn partition_types_ext(&self) -> Result<Vec<PartitionSchemeExt>>;

    /// The levels along which it can be split, before OpenCL 1.2.
    #[cl_property("CL_DEVICE_AFFINITY_DOMAINS_EXT")]
    pub fn affinity_domains_ext(&self) -> Result<Vec<AffinityDomainExt>>;

    /// How it was split from its parent, before OpenCL 1.2.
    #[cl_property("CL_DEVICE_PARTITION_STYLE_EXT")]
    pub fn partition_style_ext(&self) -> Result<PartitionType>;

    /// The address of its parent, before OpenCL 1.2.
    #[cl_property("CL_DEVICE_PARENT_DEVICE_EXT")]
    pub fn parent_device_ext_handle(&self) -> Result<Handle>;

    /// Its reference count, before OpenCL 1.2.
    #[cl_property("CL_DEVICE_REFERENCE_COUNT_EXT")]
    pub fn reference_count_ext(&self) -> Result<u32>;
}
