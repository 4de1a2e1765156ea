use crate::types::{ExecCapabilities, KernelClockCapabilities, TerminateCapability};
use crate::{Device, Result, cl_properties, cl_property};

#[cl_properties(section = "Compute")]
impl Device {
    /// The number of compute units, which run work-groups in parallel.
    #[cl_property("CL_DEVICE_MAX_COMPUTE_UNITS")]
    pub fn max_compute_units(&self) -> Result<u32>;

    /// The maximum clock frequency, in MHz. On NVIDIA, each call takes half a millisecond.
    #[cl_property("CL_DEVICE_MAX_CLOCK_FREQUENCY")]
    pub fn max_clock_frequency(&self) -> Result<u32>;

    /// The maximum number of dimensions that a launch can have.
    #[cl_property("CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS")]
    pub fn max_work_item_dimensions(&self) -> Result<u32>;

    /// The maximum number of work-items along each dimension of a work-group.
    #[cl_property("CL_DEVICE_MAX_WORK_ITEM_SIZES")]
    pub fn max_work_item_sizes(&self) -> Result<Vec<usize>>;

    /// The maximum number of work-items in a work-group.
    #[cl_property("CL_DEVICE_MAX_WORK_GROUP_SIZE")]
    pub fn max_work_group_size(&self) -> Result<usize>;

    /// Work-groups run best at multiples of this size.
    #[cl_property("CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE")]
    pub fn preferred_work_group_size_multiple(&self) -> Result<usize>;

    /// Whether the device supports non-uniform work-groups, in which the local size need not divide
    /// the global size.
    #[cl_property("CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT")]
    pub fn non_uniform_work_group_support(&self) -> Result<bool>;

    /// Whether kernels can reduce, scan and broadcast in a work-group.
    #[cl_property("CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT")]
    pub fn work_group_collective_functions_support(&self) -> Result<bool>;

    /// The maximum number of sub-groups in a work-group, or 0 without sub-groups.
    #[cl_property("CL_DEVICE_MAX_NUM_SUB_GROUPS")]
    pub fn max_num_sub_groups(&self) -> Result<u32>;

    /// Whether sub-groups make independent forward progress, so that one can wait for another.
    #[cl_property("CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS")]
    pub fn sub_group_independent_forward_progress(&self) -> Result<bool>;

    /// The maximum number of named barriers in a work-group.
    #[cl_property("CL_DEVICE_MAX_NAMED_BARRIER_COUNT_KHR")]
    pub fn max_named_barrier_count_khr(&self) -> Result<u32>;

    /// The maximum total size of a kernel's arguments, in bytes.
    #[cl_property("CL_DEVICE_MAX_PARAMETER_SIZE")]
    pub fn max_parameter_size(&self) -> Result<usize>;

    /// Whether the device runs native functions as well as kernels.
    #[cl_property("CL_DEVICE_EXECUTION_CAPABILITIES")]
    pub fn execution_capabilities(&self) -> Result<ExecCapabilities>;

    /// The size of the buffer for a launch's `printf` output, in bytes.
    #[cl_property("CL_DEVICE_PRINTF_BUFFER_SIZE")]
    pub fn printf_buffer_size(&self) -> Result<usize>;

    /// The resolution of the profiling timer, in nanoseconds. Timestamps are in nanoseconds
    /// whatever the resolution.
    #[cl_property("CL_DEVICE_PROFILING_TIMER_RESOLUTION")]
    pub fn profiling_timer_resolution(&self) -> Result<usize>;

    /// The clocks that kernels can read.
    #[cl_property("CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR")]
    pub fn kernel_clock_capabilities_khr(&self) -> Result<KernelClockCapabilities>;

    /// Whether a context's running work can be terminated.
    #[cl_property("CL_DEVICE_TERMINATE_CAPABILITY_KHR")]
    pub fn terminate_capability_khr(&self) -> Result<TerminateCapability>;
}
