//! Queries of a context.

use crate::types::*;

table! {
    Context in "specs/3.0-unified/html/OpenCL_API.html" {
        CL_CONTEXT_REFERENCE_COUNT = 0x1080, u32, needs "1.0";
        CL_CONTEXT_DEVICES = 0x1081, Vec<Handle>, needs "1.0";
        CL_CONTEXT_PROPERTIES = 0x1082, Vec<isize>, needs "1.0";
        CL_CONTEXT_NUM_DEVICES = 0x1083, u32, needs "1.1";
        CL_CONTEXT_D3D10_PREFER_SHARED_RESOURCES_KHR = 0x402C, bool, needs "cl_khr_d3d10_sharing";
        CL_CONTEXT_D3D11_PREFER_SHARED_RESOURCES_KHR = 0x402D, bool, needs "cl_khr_d3d11_sharing";
    }
}
