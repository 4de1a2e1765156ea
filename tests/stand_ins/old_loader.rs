//! A loader with only the functions of OpenCL 1.2, as wine's. It passes them on to the library `BEHIND_LOADER`.

#![allow(non_snake_case)]

use std::ffi::{CString, c_char, c_void};
use std::sync::LazyLock;

unsafe extern "C" {
    fn dlopen(file: *const c_char, flags: i32) -> usize;
    fn dlsym(library: usize, name: *const c_char) -> *const c_void;
}

static BEHIND: LazyLock<usize> = LazyLock::new(|| {
    let file = CString::new(std::env::var("BEHIND_LOADER").unwrap()).unwrap();
    unsafe { dlopen(file.as_ptr(), 2) }
});

/// Each passes on as many words as the longest function has. One that the library lacks gives 0.
macro_rules! forward {
    ($($name:ident)*) => {
        $(forward!(@ $name(a b c d e f g h i j k l m n));)*
    };
    (@ $name:ident($($word:ident)*)) => {
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name($($word: usize),*) -> usize {
            let address = unsafe { dlsym(*BEHIND, concat!(stringify!($name), "\0").as_ptr().cast()) };
            let function: Option<extern "system" fn($($word: usize),*) -> usize> = unsafe { std::mem::transmute(address) };
            function.map_or(0, |function| function($($word),*))
        }
    };
}

forward! {
    clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo clCreateContext clCreateContextFromType
    clRetainContext clReleaseContext clGetContextInfo clRetainCommandQueue clReleaseCommandQueue
    clGetCommandQueueInfo clCreateBuffer clRetainMemObject clReleaseMemObject clGetSupportedImageFormats
    clGetMemObjectInfo clGetImageInfo clRetainSampler clReleaseSampler clGetSamplerInfo
    clCreateProgramWithSource clCreateProgramWithBinary clRetainProgram clReleaseProgram clBuildProgram
    clGetProgramInfo clGetProgramBuildInfo clCreateKernel clCreateKernelsInProgram clRetainKernel
    clReleaseKernel clSetKernelArg clGetKernelInfo clGetKernelWorkGroupInfo clWaitForEvents clGetEventInfo
    clRetainEvent clReleaseEvent clGetEventProfilingInfo clFlush clFinish clEnqueueReadBuffer
    clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage
    clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage clEnqueueMapBuffer clEnqueueMapImage
    clEnqueueUnmapMemObject clEnqueueNDRangeKernel clEnqueueNativeKernel clSetCommandQueueProperty
    clCreateImage2D clCreateImage3D clEnqueueMarker clEnqueueWaitForEvents clEnqueueBarrier clUnloadCompiler
    clGetExtensionFunctionAddress clCreateCommandQueue clCreateSampler clEnqueueTask clCreateSubBuffer
    clSetMemObjectDestructorCallback clCreateUserEvent clSetUserEventStatus clSetEventCallback
    clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect clCreateSubDevices clRetainDevice
    clReleaseDevice clCreateImage clCreateProgramWithBuiltInKernels clCompileProgram clLinkProgram
    clUnloadPlatformCompiler clGetKernelArgInfo clEnqueueFillBuffer clEnqueueFillImage
    clEnqueueMigrateMemObjects clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList
    clGetExtensionFunctionAddressForPlatform
}
