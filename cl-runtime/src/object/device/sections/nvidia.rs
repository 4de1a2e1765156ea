use crate::{Device, Result, cl_properties, cl_property};

#[cl_properties(section = "NVIDIA")]
impl Device {
    /// The major number of the CUDA compute capability.
    #[cl_property("CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV")]
    pub fn compute_capability_major_nv(&self) -> Result<u32>;

    /// The minor number of the CUDA compute capability.
    #[cl_property("CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV")]
    pub fn compute_capability_minor_nv(&self) -> Result<u32>;

    /// The number of work-items in a warp.
    #[cl_property("CL_DEVICE_WARP_SIZE_NV")]
    pub fn warp_size_nv(&self) -> Result<u32>;

    /// The number of 32-bit registers that a work-group can use.
    #[cl_property("CL_DEVICE_REGISTERS_PER_BLOCK_NV")]
    pub fn registers_per_block_nv(&self) -> Result<u32>;

    /// Whether the device can copy memory while a kernel runs.
    #[cl_property("CL_DEVICE_GPU_OVERLAP_NV")]
    pub fn gpu_overlap_nv(&self) -> Result<bool>;

    /// How many copy engines the device has.
    #[cl_property("CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV")]
    pub fn attribute_async_engine_count_nv(&self) -> Result<u32>;

    /// Whether a watchdog ends long kernels.
    #[cl_property("CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV")]
    pub fn kernel_exec_timeout_nv(&self) -> Result<bool>;

    /// Whether the device shares the host's memory.
    #[cl_property("CL_DEVICE_INTEGRATED_MEMORY_NV")]
    pub fn integrated_memory_nv(&self) -> Result<bool>;

    /// The device's PCI domain.
    #[cl_property("CL_DEVICE_PCI_DOMAIN_ID_NV")]
    pub fn pci_domain_id_nv(&self) -> Result<u32>;

    /// The device's PCI bus.
    #[cl_property("CL_DEVICE_PCI_BUS_ID_NV")]
    pub fn pci_bus_id_nv(&self) -> Result<u32>;

    /// The device's PCI slot.
    #[cl_property("CL_DEVICE_PCI_SLOT_ID_NV")]
    pub fn pci_slot_id_nv(&self) -> Result<u32>;
}
