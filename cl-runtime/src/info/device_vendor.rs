//! Queries of a device, from extensions with specifications of their own.
//!
//! Fault::RevisionIsUntold: some of these extensions gained queries in revisions that no driver
//! reports. Those queries are marked `absent on INVALID_VALUE`.

use crate::types::*;

table! {
    Device in "extensions/nv/cl_nv_device_attribute_query.txt" {
        CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV = 0x4000, u32, needs "cl_nv_device_attribute_query";
        CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV = 0x4001, u32, needs "cl_nv_device_attribute_query";
        CL_DEVICE_REGISTERS_PER_BLOCK_NV = 0x4002, u32, needs "cl_nv_device_attribute_query";
        CL_DEVICE_WARP_SIZE_NV = 0x4003, u32, needs "cl_nv_device_attribute_query";
        CL_DEVICE_GPU_OVERLAP_NV = 0x4004, bool, needs "cl_nv_device_attribute_query";
        CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV = 0x4005, bool, needs "cl_nv_device_attribute_query";
        CL_DEVICE_INTEGRATED_MEMORY_NV = 0x4006, bool, needs "cl_nv_device_attribute_query";
        // The next four queries are not in the specification, and older drivers lack them.
        CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV = 0x4007, u32, needs "cl_nv_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_PCI_BUS_ID_NV = 0x4008, u32, needs "cl_nv_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_PCI_SLOT_ID_NV = 0x4009, u32, needs "cl_nv_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_PCI_DOMAIN_ID_NV = 0x400A, u32, needs "cl_nv_device_attribute_query", absent on INVALID_VALUE;
    }

    Device in "extensions/amd/cl_amd_device_attribute_query.txt" {
        // Every query but the timer offset was added in a later revision, and many are answered
        // only for a GPU.
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD = 0x4030, usize, needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD = 0x4031, usize, needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD = 0x4033, usize [Bytes], needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_PCIE_ID_AMD = 0x4034, u32 [Hex], needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_PROFILING_TIMER_OFFSET_AMD = 0x4036, u64 [Nanoseconds], needs "cl_amd_device_attribute_query";
        CL_DEVICE_TOPOLOGY_AMD = 0x4037, TopologyAmd, needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_BOARD_NAME_AMD = 0x4038, String, needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_GLOBAL_FREE_MEMORY_AMD = 0x4039, Vec<usize> [Kibibytes], needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD = 0x4040, u32, needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_SIMD_WIDTH_AMD = 0x4041, u32, needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD = 0x4042, u32, needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_WAVEFRONT_WIDTH_AMD = 0x4043, u32, needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD = 0x4044, u32, needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD = 0x4045, u32, needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD = 0x4046, u32 [Bytes], needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD = 0x4047, u32 [Bytes], needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_LOCAL_MEM_BANKS_AMD = 0x4048, u32, needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD = 0x4049, bool, needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_GFXIP_MAJOR_AMD = 0x404A, u32, needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_GFXIP_MINOR_AMD = 0x404B, u32, needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD = 0x404C, u32, needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_MAX_REAL_TIME_COMPUTE_QUEUES_AMD = 0x404D, u32, needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        CL_DEVICE_MAX_REAL_TIME_COMPUTE_UNITS_AMD = 0x404E, u32, needs "cl_amd_device_attribute_query", absent on INVALID_VALUE;
        // This extension has no published specification.
        CL_DEVICE_NUM_P2P_DEVICES_AMD = 0x4088, u32, needs "cl_amd_copy_buffer_p2p";
        CL_DEVICE_P2P_DEVICES_AMD = 0x4089, Vec<Handle>, needs "cl_amd_copy_buffer_p2p";
    }

    Device in "extensions/ext/cl_ext_atomic_counters_32.txt" {
        CL_DEVICE_MAX_ATOMIC_COUNTERS_EXT = 0x4032, usize, needs "cl_ext_atomic_counters_32";
    }

    Device in "extensions/ext/cl_ext_device_fission.txt" {
        CL_DEVICE_PARENT_DEVICE_EXT = 0x4054, Handle, needs "cl_ext_device_fission";
        CL_DEVICE_PARTITION_TYPES_EXT = 0x4055, ZeroTerminated<PartitionSchemeExt>, needs "cl_ext_device_fission";
        CL_DEVICE_AFFINITY_DOMAINS_EXT = 0x4056, ZeroTerminated<AffinityDomainExt>, needs "cl_ext_device_fission";
        CL_DEVICE_REFERENCE_COUNT_EXT = 0x4057, u32, needs "cl_ext_device_fission";
        CL_DEVICE_PARTITION_STYLE_EXT = 0x4058, PartitionExt, needs "cl_ext_device_fission";
    }

    Device in "extensions/intel/cl_intel_advanced_motion_estimation.txt" {
        CL_DEVICE_ME_VERSION_INTEL = 0x407E, u32, needs "cl_intel_advanced_motion_estimation";
    }

    Device in "extensions/qcom/cl_qcom_ext_host_ptr.txt" {
        CL_DEVICE_EXT_MEM_PADDING_IN_BYTES_QCOM = 0x40A0, usize [Bytes], needs "cl_qcom_ext_host_ptr";
        CL_DEVICE_PAGE_SIZE_QCOM = 0x40A1, usize [Bytes], needs "cl_qcom_ext_host_ptr";
    }

    Device in "extensions/arm/cl_arm_shared_virtual_memory.txt" {
        CL_DEVICE_SVM_CAPABILITIES_ARM = 0x40B6, SvmCapabilitiesArm, needs "cl_arm_shared_virtual_memory";
    }

    Device in "extensions/arm/cl_arm_core_id.txt" {
        // This query is from revision 2, but drivers that have it report revision 1.0.0.
        CL_DEVICE_COMPUTE_UNITS_BITFIELD_ARM = 0x40BF, u64 [Hex], needs "cl_arm_core_id", absent on INVALID_VALUE;
    }

    Device in "extensions/img/cl_img_mem_properties.html" {
        // This query is from revision 1.1.1 of the specification, but the registry gives the
        // extension no revision number.
        CL_DEVICE_MEMORY_CAPABILITIES_IMG = 0x40D8, MemAllocFlagsImg, needs "cl_img_mem_properties", absent on INVALID_VALUE;
    }

    Device in "extensions/img/cl_img_safety_mechanisms.html" {
        CL_DEVICE_WORKGROUP_PROTECTION_SVM_CAPABILITIES_IMG = 0x40DA, SvmCapabilities, needs "cl_img_safety_mechanisms", since "0.3.0";
        CL_DEVICE_WORKGROUP_PROTECTION_DEVICE_ENQUEUE_CAPABILITIES_IMG = 0x40DB, DeviceEnqueueCapabilities, needs "cl_img_safety_mechanisms", since "0.5.0";
        CL_DEVICE_SAFETY_MEM_SIZE_IMG = 0x40DC, u64 [Bytes], needs "cl_img_safety_mechanisms", since "0.6.0";
    }

    // Only the registry's list has this extension. No specification says which revision added the query.
    Device in "xml/cl.xml" {
        CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_IMG = 0x4222, SchedulingControlsImg, needs "cl_img_scheduling_controls", absent on INVALID_VALUE;
    }

    Device in "extensions/altera/cl_altera_device_temperature.txt" {
        CL_DEVICE_CORE_TEMPERATURE_ALTERA = 0x40F3, i32 [Celsius], needs "cl_altera_device_temperature";
    }

    Device in "extensions/intel/cl_intel_simultaneous_sharing.txt" {
        CL_DEVICE_SIMULTANEOUS_INTEROPS_INTEL = 0x4104, Vec<u32>, needs "cl_intel_simultaneous_sharing";
        CL_DEVICE_NUM_SIMULTANEOUS_INTEROPS_INTEL = 0x4105, u32, needs "cl_intel_simultaneous_sharing";
    }

    Device in "extensions/intel/cl_intel_required_subgroup_size.html" {
        CL_DEVICE_SUB_GROUP_SIZES_INTEL = 0x4108, Vec<usize>, needs "cl_intel_required_subgroup_size";
    }

    Device in "extensions/intel/cl_intel_device_side_avc_motion_estimation.txt" {
        CL_DEVICE_AVC_ME_VERSION_INTEL = 0x410B, u32, needs "cl_intel_device_side_avc_motion_estimation";
        CL_DEVICE_AVC_ME_SUPPORTS_TEXTURE_SAMPLER_USE_INTEL = 0x410C, bool, needs "cl_intel_device_side_avc_motion_estimation";
        CL_DEVICE_AVC_ME_SUPPORTS_PREEMPTION_INTEL = 0x410D, bool, needs "cl_intel_device_side_avc_motion_estimation";
    }

    Device in "extensions/intel/cl_intel_planar_yuv.html" {
        CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL = 0x417E, usize [Pixels], needs "cl_intel_planar_yuv";
        CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL = 0x417F, usize [Pixels], needs "cl_intel_planar_yuv";
    }

    Device in "extensions/intel/cl_intel_command_queue_families.html" {
        CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL = 0x418B, Vec<QueueFamilyIntel>, needs "cl_intel_command_queue_families";
    }

    Device in "extensions/intel/cl_intel_unified_shared_memory.html" {
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL = 0x4190, UnifiedMemoryCapabilitiesIntel, needs "cl_intel_unified_shared_memory";
        CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL = 0x4191, UnifiedMemoryCapabilitiesIntel, needs "cl_intel_unified_shared_memory";
        CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL = 0x4192, UnifiedMemoryCapabilitiesIntel, needs "cl_intel_unified_shared_memory";
        CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL = 0x4193, UnifiedMemoryCapabilitiesIntel, needs "cl_intel_unified_shared_memory";
        CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL = 0x4194, UnifiedMemoryCapabilitiesIntel, needs "cl_intel_unified_shared_memory";
    }

    Device in "extensions/arm/cl_arm_job_slot_selection.txt" {
        CL_DEVICE_JOB_SLOTS_ARM = 0x41E0, u32 [Hex], needs "cl_arm_job_slot_selection";
    }

    Device in "extensions/arm/cl_arm_scheduling_controls.html" {
        CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_ARM = 0x41E4, SchedulingControlsArm, needs "cl_arm_scheduling_controls";
        CL_DEVICE_MAX_WARP_COUNT_ARM = 0x41EA, u32, needs "cl_arm_scheduling_controls", since "0.4.0", with CL_DEVICE_SCHEDULING_WARP_THROTTLING_ARM;
        CL_DEVICE_SUPPORTED_REGISTER_ALLOCATIONS_ARM = 0x41EB, Vec<i32>, needs "cl_arm_scheduling_controls", since "0.3.0", with CL_DEVICE_SCHEDULING_REGISTER_ALLOCATION_ARM;
    }

    Device in "extensions/arm/cl_arm_controlled_kernel_termination.html" {
        CL_DEVICE_CONTROLLED_TERMINATION_CAPABILITIES_ARM = 0x41EE, ControlledTerminationArm, needs "cl_arm_controlled_kernel_termination";
    }

    Device in "extensions/ext/cl_ext_float_atomics.html" {
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT = 0x4231, FpAtomicCapabilities, needs "cl_ext_float_atomics";
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT = 0x4232, FpAtomicCapabilities, needs "cl_ext_float_atomics";
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT = 0x4233, FpAtomicCapabilities, needs "cl_ext_float_atomics";
    }

    Device in "extensions/intel/cl_intel_device_attribute_query.html" {
        CL_DEVICE_IP_VERSION_INTEL = 0x4250, Version, needs "cl_intel_device_attribute_query";
        CL_DEVICE_ID_INTEL = 0x4251, u32 [Hex], needs "cl_intel_device_attribute_query";
        CL_DEVICE_NUM_SLICES_INTEL = 0x4252, u32, needs "cl_intel_device_attribute_query";
        CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL = 0x4253, u32, needs "cl_intel_device_attribute_query";
        CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL = 0x4254, u32, needs "cl_intel_device_attribute_query";
        CL_DEVICE_NUM_THREADS_PER_EU_INTEL = 0x4255, u32, needs "cl_intel_device_attribute_query";
        CL_DEVICE_FEATURE_CAPABILITIES_INTEL = 0x4256, FeatureCapabilitiesIntel, needs "cl_intel_device_attribute_query";
    }
}
