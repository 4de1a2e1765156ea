//! Queries of an event and its timestamps.

use crate::types::*;

table! {
    Event in "specs/3.0-unified/html/OpenCL_API.html" {
        CL_EVENT_COMMAND_QUEUE = 0x11D0, Handle, needs "1.0";
        CL_EVENT_COMMAND_TYPE = 0x11D1, CommandType, needs "1.0";
        CL_EVENT_REFERENCE_COUNT = 0x11D2, u32, needs "1.0";
        CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3, ExecutionStatus, needs "1.0";
        CL_EVENT_CONTEXT = 0x11D4, Handle, needs "1.1";
    }

    Event in "extensions/arm/cl_arm_controlled_kernel_termination.html" {
        // Only a launch that has ended has a termination reason.
        CL_EVENT_COMMAND_TERMINATION_REASON_ARM = 0x41ED, TerminationReasonArm, needs "cl_arm_controlled_kernel_termination", with CL_DEVICE_CONTROLLED_TERMINATION_QUERY_ARM, absent on INVALID_EVENT | INVALID_OPERATION;
    }

    Profiling in "specs/3.0-unified/html/OpenCL_API.html" {
        CL_PROFILING_COMMAND_QUEUED = 0x1280, u64 [Nanoseconds], needs "1.0", absent on PROFILING_INFO_NOT_AVAILABLE;
        CL_PROFILING_COMMAND_SUBMIT = 0x1281, u64 [Nanoseconds], needs "1.0", absent on PROFILING_INFO_NOT_AVAILABLE;
        CL_PROFILING_COMMAND_START = 0x1282, u64 [Nanoseconds], needs "1.0", absent on PROFILING_INFO_NOT_AVAILABLE;
        CL_PROFILING_COMMAND_END = 0x1283, u64 [Nanoseconds], needs "1.0", absent on PROFILING_INFO_NOT_AVAILABLE;
        CL_PROFILING_COMMAND_COMPLETE = 0x1284, u64 [Nanoseconds], needs "2.0", absent on PROFILING_INFO_NOT_AVAILABLE;
    }
}
