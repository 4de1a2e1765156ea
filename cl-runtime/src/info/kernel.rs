//! Queries of a kernel, its arguments and its work-groups.

use crate::types::*;

table! {
    Kernel in "specs/3.0-unified/html/OpenCL_API.html" {
        CL_KERNEL_FUNCTION_NAME = 0x1190, String, needs "1.0";
        CL_KERNEL_NUM_ARGS = 0x1191, u32, needs "1.0";
        CL_KERNEL_REFERENCE_COUNT = 0x1192, u32, needs "1.0";
        CL_KERNEL_CONTEXT = 0x1193, Handle, needs "1.0";
        CL_KERNEL_PROGRAM = 0x1194, Handle, needs "1.0";
        CL_KERNEL_ATTRIBUTES = 0x1195, String, needs "1.2";
    }

    Kernel in "extensions/arm/cl_arm_scheduling_controls.html" {
        CL_KERNEL_MAX_WARP_COUNT_ARM = 0x41E9, u32, needs "cl_arm_scheduling_controls", since "0.4.0", with CL_DEVICE_SCHEDULING_WARP_THROTTLING_ARM;
    }

    KernelArg in "specs/3.0-unified/html/OpenCL_API.html" {
        CL_KERNEL_ARG_ADDRESS_QUALIFIER = 0x1196, AddressQualifier, needs "1.2", absent on KERNEL_ARG_INFO_NOT_AVAILABLE;
        CL_KERNEL_ARG_ACCESS_QUALIFIER = 0x1197, AccessQualifier, needs "1.2", absent on KERNEL_ARG_INFO_NOT_AVAILABLE;
        CL_KERNEL_ARG_TYPE_NAME = 0x1198, String, needs "1.2", absent on KERNEL_ARG_INFO_NOT_AVAILABLE;
        CL_KERNEL_ARG_TYPE_QUALIFIER = 0x1199, TypeQualifier, needs "1.2", absent on KERNEL_ARG_INFO_NOT_AVAILABLE;
        CL_KERNEL_ARG_NAME = 0x119A, String, needs "1.2", absent on KERNEL_ARG_INFO_NOT_AVAILABLE;
    }

    KernelWorkGroup in "specs/3.0-unified/html/OpenCL_API.html" {
        CL_KERNEL_WORK_GROUP_SIZE = 0x11B0, usize, needs "1.0";
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE = 0x11B1, [usize; 3], needs "1.0";
        CL_KERNEL_LOCAL_MEM_SIZE = 0x11B2, u64 [Bytes], needs "1.0";
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE = 0x11B3, usize, needs "1.1";
        CL_KERNEL_PRIVATE_MEM_SIZE = 0x11B4, u64 [Bytes], needs "1.0";
        CL_KERNEL_GLOBAL_WORK_SIZE = 0x11B5, [usize; 3], needs "1.2", absent on INVALID_VALUE;
    }

    KernelWorkGroup in "extensions/intel/cl_intel_required_subgroup_size.html" {
        CL_KERNEL_SPILL_MEM_SIZE_INTEL = 0x4109, u64 [Bytes], needs "cl_intel_required_subgroup_size";
    }

    KernelWorkGroup in "extensions/intel/cl_intel_kernel_allocations_info.html" {
        CL_KERNEL_ALLOCATIONS_INFO_INTEL = 0x425A, Vec<KernelAllocationIntel>, needs "cl_intel_kernel_allocations_info";
    }

    KernelSubGroup in "specs/3.0-unified/html/OpenCL_API.html" {
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT = 0x11B8, Vec<usize>, needs "2.1", absent on INVALID_OPERATION;
        CL_KERNEL_MAX_NUM_SUB_GROUPS = 0x11B9, usize, needs "2.1", absent on INVALID_OPERATION;
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS = 0x11BA, usize, needs "2.1", absent on INVALID_OPERATION;
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE | CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE_KHR = 0x2033, usize, needs "2.1" | "cl_khr_subgroups", absent on INVALID_OPERATION;
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE | CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE_KHR = 0x2034, usize, needs "2.1" | "cl_khr_subgroups", absent on INVALID_OPERATION;
    }

    KernelSubGroup in "extensions/intel/cl_intel_required_subgroup_size.html" {
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL = 0x410A, usize, needs "cl_intel_required_subgroup_size", absent on INVALID_OPERATION;
    }
}
