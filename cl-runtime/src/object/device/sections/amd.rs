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

    /// Where it sits on the PCI bus, if it does.
    #[cl_property("CL_DEVICE_TOPOLOGY_AMD")]
    pub fn topology_amd(&self) -> Result<Option<PciAddress>>;

    /// The major number of the graphics architecture.
    #[cl_property("CL_DEVICE_GFXIP_MAJOR_AMD")]
    pub fn gfxip_major_amd(&self) -> Result<u32>;

    /// The minor number of the graphics architecture.
    #[cl_property("CL_DEVICE_GFXIP_MINOR_AMD")]
    pub fn gfxip_minor_amd(&self) -> Result<u32>;

    /// The SIMD units in a compute unit.
    #[cl_property("CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD")]
    pub fn simd_per_compute_unit_amd(&self) -> Result<u32>;

    /// The lanes of a SIMD unit.
    #[cl_property("CL_DEVICE_SIMD_WIDTH_AMD")]
    pub fn simd_width_amd(&self) -> Result<u32>;

    /// The operations in one instruction.
    #[cl_property("CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD")]
    pub fn simd_instruction_width_amd(&self) -> Result<u32>;

    /// The work-items in a wavefront.
    #[cl_property("CL_DEVICE_WAVEFRONT_WIDTH_AMD")]
    pub fn wavefront_width_amd(&self) -> Result<u32>;

    /// The best size of a work-group.
    #[cl_property("CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD")]
    pub fn preferred_work_group_size_amd(&self) -> Result<usize>;

    /// The largest work-group that a kernel can ask for.
    #[cl_property("CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD")]
    pub fn max_work_group_size_amd(&self) -> Result<usize>;

    /// The free global memory in KiB: in all, then in the largest block.
    #[cl_property("CL_DEVICE_GLOBAL_FREE_MEMORY_AMD")]
    pub fn global_free_memory_amd(&self) -> Result<Vec<usize>>;

    /// The channels of global memory.
    #[cl_property("CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD")]
    pub fn global_mem_channels_amd(&self) -> Result<u32>;

    /// The banks of each channel.
    #[cl_property("CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD")]
    pub fn global_mem_channel_banks_amd(&self) -> Result<u32>;

    /// The width of each bank, in bytes.
    #[cl_property("CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD")]
    pub fn global_mem_channel_bank_width_amd(&self) -> Result<u32>;

    /// The local memory of a compute unit, in bytes.
    #[cl_property("CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD")]
    pub fn local_mem_size_per_compute_unit_amd(&self) -> Result<u32>;

    /// The banks of local memory.
    #[cl_property("CL_DEVICE_LOCAL_MEM_BANKS_AMD")]
    pub fn local_mem_banks_amd(&self) -> Result<u32>;

    /// The best size of a `__constant` buffer, in bytes.
    #[cl_property("CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD")]
    pub fn preferred_constant_buffer_size_amd(&self) -> Result<usize>;

    /// The timer's offset from the epoch, in nanoseconds.
    #[cl_property("CL_DEVICE_PROFILING_TIMER_OFFSET_AMD")]
    pub fn profiling_timer_offset_amd(&self) -> Result<u64>;

    /// Whether it can trace threads.
    #[cl_property("CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD")]
    pub fn thread_trace_supported_amd(&self) -> Result<bool>;

    /// How many hardware queues run side by side.
    #[cl_property("CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD")]
    pub fn available_async_queues_amd(&self) -> Result<u32>;

    /// The most real-time queues.
    #[cl_property("CL_DEVICE_MAX_REAL_TIME_COMPUTE_QUEUES_AMD")]
    pub fn max_real_time_compute_queues_amd(&self) -> Result<u32>;

    /// The most compute units that real-time queues can reserve.
    #[cl_property("CL_DEVICE_MAX_REAL_TIME_COMPUTE_UNITS_AMD")]
    pub fn max_real_time_compute_units_amd(&self) -> Result<u32>;

    /// How many devices it can copy to directly.
    #[cl_property("CL_DEVICE_NUM_P2P_DEVICES_AMD")]
    pub fn num_p2p_devices_amd(&self) -> Result<u32>;

    /// The addresses of those devices.
    #[cl_property("CL_DEVICE_P2P_DEVICES_AMD")]
    pub fn p2p_devices_amd_handle(&self) -> Result<Vec<Handle>>;
}
