//! Queries of a program and of its build on a device.

use crate::types::*;

table! {
    Program in "specs/3.0-unified/html/OpenCL_API.html" {
        CL_PROGRAM_REFERENCE_COUNT = 0x1160, u32, needs "1.0";
        CL_PROGRAM_CONTEXT = 0x1161, Handle, needs "1.0";
        CL_PROGRAM_NUM_DEVICES = 0x1162, u32, needs "1.0";
        CL_PROGRAM_DEVICES = 0x1163, Vec<Handle>, needs "1.0";
        CL_PROGRAM_SOURCE = 0x1164, Verbatim, needs "1.0";
        CL_PROGRAM_BINARY_SIZES = 0x1165, Vec<usize> [Bytes], needs "1.0";
        CL_PROGRAM_BINARIES = 0x1166, ProgramBinaries, needs "1.0";
        CL_PROGRAM_NUM_KERNELS = 0x1167, usize, needs "1.2", absent on INVALID_PROGRAM_EXECUTABLE;
        CL_PROGRAM_KERNEL_NAMES = 0x1168, SemicolonSeparated, needs "1.2", absent on INVALID_PROGRAM_EXECUTABLE;
        CL_PROGRAM_IL | CL_PROGRAM_IL_KHR = 0x1169, Vec<u8>, needs "2.1" | "cl_khr_il_program";
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT = 0x116A, bool, needs "2.2", absent on INVALID_PROGRAM_EXECUTABLE;
        CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT = 0x116B, bool, needs "2.2", absent on INVALID_PROGRAM_EXECUTABLE;
    }

    Program in "extensions/intel/cl_intel_program_scope_host_pipe.html" {
        CL_PROGRAM_NUM_HOST_PIPES_INTEL = 0x4216, usize, needs "cl_intel_program_scope_host_pipe", absent on INVALID_PROGRAM_EXECUTABLE;
        CL_PROGRAM_HOST_PIPE_NAMES_INTEL = 0x4217, SemicolonSeparated, needs "cl_intel_program_scope_host_pipe", absent on INVALID_PROGRAM_EXECUTABLE;
    }

    ProgramBuild in "specs/3.0-unified/html/OpenCL_API.html" {
        CL_PROGRAM_BUILD_STATUS = 0x1181, BuildStatus, needs "1.0";
        CL_PROGRAM_BUILD_OPTIONS = 0x1182, String, needs "1.0";
        CL_PROGRAM_BUILD_LOG = 0x1183, Log, needs "1.0";
        CL_PROGRAM_BINARY_TYPE = 0x1184, BinaryType, needs "1.2";
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE = 0x1185, usize [Bytes], needs "2.0";
    }
}
