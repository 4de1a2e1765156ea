use crate::types::{
    AtomicCapabilities, CacheType, FpAtomicCapabilities, LocalMemType, SvmCapabilities,
    SvmTypeCapabilities,
};
use crate::{Device, Result, cl_properties, cl_property};

#[cl_properties(section = "Memory")]
impl Device {
    /// The size of global memory, in bytes.
    #[cl_property("CL_DEVICE_GLOBAL_MEM_SIZE")]
    pub fn global_mem_size(&self) -> Result<u64>;

    /// The maximum size of one buffer or image, in bytes.
    #[cl_property("CL_DEVICE_MAX_MEM_ALLOC_SIZE")]
    pub fn max_mem_alloc_size(&self) -> Result<u64>;

    /// The type of the global memory cache.
    #[cl_property("CL_DEVICE_GLOBAL_MEM_CACHE_TYPE")]
    pub fn global_mem_cache_type(&self) -> Result<CacheType>;

    /// The size of the global memory cache, in bytes.
    #[cl_property("CL_DEVICE_GLOBAL_MEM_CACHE_SIZE")]
    pub fn global_mem_cache_size(&self) -> Result<u64>;

    /// The size of a line of the global memory cache, in bytes.
    #[cl_property("CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE")]
    pub fn global_mem_cacheline_size(&self) -> Result<u32>;

    /// Whether local memory is dedicated storage, or a part of global memory.
    #[cl_property("CL_DEVICE_LOCAL_MEM_TYPE")]
    pub fn local_mem_type(&self) -> Result<LocalMemType>;

    /// The local memory that a work-group can use, in bytes.
    #[cl_property("CL_DEVICE_LOCAL_MEM_SIZE")]
    pub fn local_mem_size(&self) -> Result<u64>;

    /// The largest `__constant` buffer, in bytes.
    #[cl_property("CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE")]
    pub fn max_constant_buffer_size(&self) -> Result<u64>;

    /// The maximum number of `__constant` arguments of a kernel.
    #[cl_property("CL_DEVICE_MAX_CONSTANT_ARGS")]
    pub fn max_constant_args(&self) -> Result<u32>;

    /// The largest program-scope variable, in bytes.
    #[cl_property("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE")]
    pub fn max_global_variable_size(&self) -> Result<usize>;

    /// The total size of program-scope variables up to which they stay fast, in bytes.
    #[cl_property("CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE")]
    pub fn global_variable_preferred_total_size(&self) -> Result<usize>;

    /// The width of a pointer to global memory, in bits.
    #[cl_property("CL_DEVICE_ADDRESS_BITS")]
    pub fn address_bits(&self) -> Result<u32>;

    /// Whether the device is little-endian.
    #[cl_property("CL_DEVICE_ENDIAN_LITTLE")]
    pub fn endian_little(&self) -> Result<bool>;

    /// The alignment that a sub-buffer's start must have, in bits.
    #[cl_property("CL_DEVICE_MEM_BASE_ADDR_ALIGN")]
    pub fn mem_base_addr_align(&self) -> Result<u32>;

    /// The alignment that suits any built-in type, in bytes.
    #[cl_property("CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE")]
    pub fn min_data_type_align_size(&self) -> Result<u32>;

    /// Whether memory has error correction.
    #[cl_property("CL_DEVICE_ERROR_CORRECTION_SUPPORT")]
    pub fn error_correction_support(&self) -> Result<bool>;

    /// Whether the device and the host share their memory.
    #[cl_property("CL_DEVICE_HOST_UNIFIED_MEMORY")]
    pub fn host_unified_memory(&self) -> Result<bool>;

    /// The kinds of shared virtual memory (SVM) that the device supports.
    #[cl_property("CL_DEVICE_SVM_CAPABILITIES")]
    pub fn svm_capabilities(&self) -> Result<SvmCapabilities>;

    /// How the device can use each of its platform's types of unified shared virtual memory.
    #[cl_property("CL_DEVICE_SVM_TYPE_CAPABILITIES_KHR")]
    pub fn svm_type_capabilities_khr(&self) -> Result<Vec<SvmTypeCapabilities>>;

    /// Whether the device has the generic address space, so that pointers need not name one.
    #[cl_property("CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT")]
    pub fn generic_address_space_support(&self) -> Result<bool>;
}

#[cl_properties(section = "Atomics")]
impl Device {
    /// The orderings and scopes of atomic operations.
    #[cl_property("CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES")]
    pub fn atomic_memory_capabilities(&self) -> Result<AtomicCapabilities>;

    /// The orderings and scopes of fences.
    #[cl_property("CL_DEVICE_ATOMIC_FENCE_CAPABILITIES")]
    pub fn atomic_fence_capabilities(&self) -> Result<AtomicCapabilities>;

    /// The preferred alignment of atomics in fine-grained SVM, in bytes, or 0 for their natural
    /// alignment.
    #[cl_property("CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT")]
    pub fn preferred_platform_atomic_alignment(&self) -> Result<u32>;

    /// The preferred alignment of atomics in global memory, in bytes, or 0 for their natural
    /// alignment.
    #[cl_property("CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT")]
    pub fn preferred_global_atomic_alignment(&self) -> Result<u32>;

    /// The preferred alignment of atomics in local memory, in bytes, or 0 for their natural
    /// alignment.
    #[cl_property("CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT")]
    pub fn preferred_local_atomic_alignment(&self) -> Result<u32>;

    /// The atomic operations on `half`.
    #[cl_property("CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT")]
    pub fn half_fp_atomic_capabilities_ext(&self) -> Result<FpAtomicCapabilities>;

    /// The atomic operations on `float`.
    #[cl_property("CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT")]
    pub fn single_fp_atomic_capabilities_ext(&self) -> Result<FpAtomicCapabilities>;

    /// The atomic operations on `double`.
    #[cl_property("CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT")]
    pub fn double_fp_atomic_capabilities_ext(&self) -> Result<FpAtomicCapabilities>;

    /// The maximum number of atomic counters of a kernel.
    #[cl_property("CL_DEVICE_MAX_ATOMIC_COUNTERS_EXT")]
    pub fn max_atomic_counters_ext(&self) -> Result<usize>;
}
