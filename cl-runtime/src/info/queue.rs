//! Queries of a command queue.

use crate::types::*;

table! {
    Queue in "specs/3.0-unified/html/OpenCL_API.html" {
        CL_QUEUE_CONTEXT = 0x1090, Handle, needs "1.0";
        CL_QUEUE_DEVICE = 0x1091, Handle, needs "1.0";
        CL_QUEUE_REFERENCE_COUNT = 0x1092, u32, needs "1.0";
        CL_QUEUE_PROPERTIES = 0x1093, QueueProperties, needs "1.0";
        CL_QUEUE_SIZE = 0x1094, u32 [Bytes], needs "2.0", absent on INVALID_COMMAND_QUEUE | INVALID_VALUE;
        // Fault::NoDefaultQueueIsRefused
        CL_QUEUE_DEVICE_DEFAULT = 0x1095, Handle, needs "2.1", absent on INVALID_VALUE;
        CL_QUEUE_PROPERTIES_ARRAY = 0x1098, Vec<u64>, needs "3.0";
    }

    Queue in "extensions/intel/cl_intel_command_queue_families.html" {
        CL_QUEUE_FAMILY_INTEL = 0x418C, u32, needs "cl_intel_command_queue_families";
        CL_QUEUE_INDEX_INTEL = 0x418D, u32, needs "cl_intel_command_queue_families";
    }
}
