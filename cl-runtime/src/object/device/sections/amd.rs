use crate::types::{Handle, PciAddress};
use crate::{Device, Result, cl_properties, cl_property};

#[cl_properties(section = "AMD")]
impl Device {
    /// The name under which the card is sold.
    #[cl_property("CL_DEVICE_BOARD_NAME_AMD")]
    pub fn board_name_amd(&self) -> Result<String>;

    /// The PCI device id.
    #[cl_property("CL_DEVICE_PCIE_ID_AMD")]
    pub fn pcie_id_amd(&self) -> Result<u32>;

    /// The device's address on the PCI bus, or `None` if it is not a PCI device.
    #[cl_property("CL_DEVICE_TOPOLOGY_AMD")]
    pub fn topology_amd(&self) -> Result<Option<PciAddress>>;

    /// The major number of the graphics architecture.
    #[cl_property("CL_DEVICE_GFXIP_MAJOR_AMD")]
    pub fn gfxip_major_amd(&self) -> Result<u32>;

    /// The minor number of the graphics architecture.
    #[cl_property("CL_DEVICE_GFXIP_MINOR_AMD")]
    pub fn gfxip_minor_amd(&self) -> Result<u32>;

    /// The number of SIMD units in a compute unit.
    #[cl_property("CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD")]
    pub fn simd_per_compute_unit_amd(&self) -> Result<u32>;

    /// The number of lanes in a SIMD unit.
    #[cl_property("CL_DEVICE_SIMD_WIDTH_AMD")]
    pub fn simd_width_amd(&self) -> Result<u32>;

    /// The number of operations in one SIMD instruction.
    #[cl_property("CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD")]
    pub fn simd_instruction_width_amd(&self) -> Result<u32>;

    /// The number of work-items in a wavefront.
    #[cl_property("CL_DEVICE_WAVEFRONT_WIDTH_AMD")]
    pub fn wavefront_width_amd(&self) -> Result<u32>;

    /// The preferred size of a work-group.
    #[cl_property("CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD")]
    pub fn preferred_work_group_size_amd(&self) -> Result<usize>;

    /// The largest work-group that a kernel can ask for.
    #[cl_property("CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD")]
    pub fn max_work_group_size_amd(&self) -> Result<usize>;

    /// The free global memory in KiB: first the total, then the largest free block.
    #[cl_property("CL_DEVICE_GLOBAL_FREE_MEMORY_AMD")]
    pub fn global_free_memory_amd(&self) -> Result<Vec<usize>>;

    /// The number of channels of global memory.
    #[cl_property("CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD")]
    pub fn global_mem_channels_amd(&self) -> Result<u32>;

    /// The number of banks in each channel of global memory.
    #[cl_property("CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD")]
    pub fn global_mem_channel_banks_amd(&self) -> Result<u32>;

    /// The width of each bank of global memory, in bytes.
    #[cl_property("CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD")]
    pub fn global_mem_channel_bank_width_amd(&self) -> Result<u32>;

    /// The local memory of a compute unit, in bytes.
    #[cl_property("CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD")]
    pub fn local_mem_size_per_compute_unit_amd(&self) -> Result<u32>;

    /// The number of banks of local memory.
    #[cl_property("CL_DEVICE_LOCAL_MEM_BANKS_AMD")]
    pub fn local_mem_banks_amd(&self) -> Result<u32>;

    /// The preferred size of a `__constant` buffer, in bytes.
    #[cl_property("CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD")]
    pub fn preferred_constant_buffer_size_amd(&self) -> Result<usize>;

    /// The offset of the profiling timer from the epoch, in nanoseconds.
    #[cl_property("CL_DEVICE_PROFILING_TIMER_OFFSET_AMD")]
    pub fn profiling_timer_offset_amd(&self) -> Result<u64>;

    /// Whether the device can trace threads.
    #[cl_property("CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD")]
    pub fn thread_trace_supported_amd(&self) -> Result<bool>;

    /// How many hardware queues run side by side.
    #[cl_property("CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD")]
    pub fn available_async_queues_amd(&self) -> Result<u32>;

    /// The maximum number of real-time queues.
    #[cl_property("CL_DEVICE_MAX_REAL_TIME_COMPUTE_QUEUES_AMD")]
    pub fn max_real_time_compute_queues_amd(&self) -> Result<u32>;

    /// The maximum number of compute units that real-time queues can reserve.
    #[cl_property("CL_DEVICE_MAX_REAL_TIME_COMPUTE_UNITS_AMD")]
    pub fn max_real_time_compute_units_amd(&self) -> Result<u32>;

    /// How many other devices this device can copy to directly.
    #[cl_property("CL_DEVICE_NUM_P2P_DEVICES_AMD")]
    pub fn num_p2p_devices_amd(&self) -> Result<u32>;

    /// The handles of the devices that this device can copy to directly.
    #[cl_property("CL_DEVICE_P2P_DEVICES_AMD")]
    pub fn p2p_devices_amd_handle(&self) -> Result<Vec<Handle>>;
}
