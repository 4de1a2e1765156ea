//! Queries of a sampler.

use crate::types::*;

table! {
    Sampler in "specs/3.0-unified/html/OpenCL_API.html" {
        CL_SAMPLER_REFERENCE_COUNT = 0x1150, u32, needs "1.0";
        CL_SAMPLER_CONTEXT = 0x1151, Handle, needs "1.0";
        CL_SAMPLER_NORMALIZED_COORDS = 0x1152, bool, needs "1.0";
        CL_SAMPLER_ADDRESSING_MODE = 0x1153, AddressingMode, needs "1.0";
        CL_SAMPLER_FILTER_MODE = 0x1154, FilterMode, needs "1.0";
        CL_SAMPLER_PROPERTIES = 0x1158, Vec<u64>, needs "3.0";
    }
}
