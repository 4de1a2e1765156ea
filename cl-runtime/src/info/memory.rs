//! Queries of a buffer, an image and a pipe.
//!
//! Fault::SharingQueryCrashes: no query tells whether memory was made from another API's surface,
//! so the queries that only such memory answers are left out.

use crate::types::*;

table! {
    Mem in "specs/3.0-unified/html/OpenCL_API.html" {
        CL_MEM_TYPE = 0x1100, MemObjectType, needs "1.0";
        CL_MEM_FLAGS = 0x1101, MemFlags, needs "1.0";
        CL_MEM_SIZE = 0x1102, usize [Bytes], needs "1.0";
        CL_MEM_HOST_PTR = 0x1103, Handle, needs "1.0";
        CL_MEM_MAP_COUNT = 0x1104, u32, needs "1.0";
        CL_MEM_REFERENCE_COUNT = 0x1105, u32, needs "1.0";
        CL_MEM_CONTEXT = 0x1106, Handle, needs "1.0";
        CL_MEM_ASSOCIATED_MEMOBJECT = 0x1107, Handle, needs "1.1";
        CL_MEM_OFFSET = 0x1108, usize [Bytes], needs "1.1";
        CL_MEM_USES_SVM_POINTER = 0x1109, bool, needs "2.0";
        CL_MEM_PROPERTIES = 0x110A, Vec<u64>, needs "3.0";
        CL_MEM_DEVICE_ADDRESS_EXT = 0x5001, Vec<u64> [Hex], needs "cl_ext_buffer_device_address", absent on INVALID_OPERATION;
    }

    Mem in "extensions/arm/cl_arm_shared_virtual_memory.txt" {
        CL_MEM_USES_SVM_POINTER_ARM = 0x40B7, bool, needs "cl_arm_shared_virtual_memory";
    }

    Image in "specs/3.0-unified/html/OpenCL_API.html" {
        CL_IMAGE_FORMAT = 0x1110, ImageFormat, needs "1.0";
        CL_IMAGE_ELEMENT_SIZE = 0x1111, usize [Bytes], needs "1.0";
        CL_IMAGE_ROW_PITCH = 0x1112, usize [Bytes], needs "1.0";
        CL_IMAGE_SLICE_PITCH = 0x1113, usize [Bytes], needs "1.0";
        CL_IMAGE_WIDTH = 0x1114, usize [Pixels], needs "1.0";
        CL_IMAGE_HEIGHT = 0x1115, usize [Pixels], needs "1.0";
        CL_IMAGE_DEPTH = 0x1116, usize [Pixels], needs "1.0";
        CL_IMAGE_ARRAY_SIZE = 0x1117, usize, needs "1.2";
        CL_IMAGE_BUFFER = 0x1118, Handle, needs "1.2";
        CL_IMAGE_NUM_MIP_LEVELS = 0x1119, u32, needs "1.2";
        CL_IMAGE_NUM_SAMPLES = 0x111A, u32, needs "1.2";
    }

    Pipe in "specs/3.0-unified/html/OpenCL_API.html" {
        CL_PIPE_PACKET_SIZE = 0x1120, u32 [Bytes], needs "2.0";
        CL_PIPE_MAX_PACKETS = 0x1121, u32, needs "2.0";
        CL_PIPE_PROPERTIES = 0x1122, Vec<isize>, needs "3.0";
    }
}
