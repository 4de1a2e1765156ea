//! Queries of a platform.

use crate::types::*;

table! {
    Platform in "specs/3.0-unified/html/OpenCL_API.html" {
        CL_PLATFORM_PROFILE = 0x0900, String, needs "1.0";
        CL_PLATFORM_VERSION = 0x0901, String, needs "1.0";
        CL_PLATFORM_NAME = 0x0902, String, needs "1.0";
        CL_PLATFORM_VENDOR = 0x0903, String, needs "1.0";
        CL_PLATFORM_EXTENSIONS = 0x0904, Vec<String>, needs "1.0";
        CL_PLATFORM_HOST_TIMER_RESOLUTION = 0x0905, u64 [Nanoseconds], needs "2.1";
        CL_PLATFORM_NUMERIC_VERSION | CL_PLATFORM_NUMERIC_VERSION_KHR = 0x0906, Version, needs "3.0" | "cl_khr_extended_versioning";
        CL_PLATFORM_EXTENSIONS_WITH_VERSION | CL_PLATFORM_EXTENSIONS_WITH_VERSION_KHR = 0x0907, Vec<NameVersion>, needs "3.0" | "cl_khr_extended_versioning";
        CL_PLATFORM_COMMAND_BUFFER_CAPABILITIES_KHR = 0x0908, PlatformCommandBufferCapabilities, needs "cl_khr_command_buffer_multi_device";
        CL_PLATFORM_SVM_TYPE_CAPABILITIES_KHR = 0x0909, Vec<SvmTypeCapabilities>, needs "cl_khr_unified_svm";
        CL_PLATFORM_ICD_SUFFIX_KHR = 0x0920, String, needs "cl_khr_icd";
        CL_PLATFORM_UNLOADABLE_KHR = 0x0921, bool, needs "cl_khr_icd_unloadable";
        CL_PLATFORM_SEMAPHORE_TYPES_KHR = 0x2036, Vec<SemaphoreType>, needs "cl_khr_semaphore";
        CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR = 0x2037, Vec<SemaphoreHandleType>, needs "cl_khr_external_semaphore";
        CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR = 0x2038, Vec<SemaphoreHandleType>, needs "cl_khr_external_semaphore";
        CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR = 0x2044, Vec<MemoryHandleType>, needs "cl_khr_external_memory";
    }
}
