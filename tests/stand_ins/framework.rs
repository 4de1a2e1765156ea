//! A whole OpenCL library with one device, whose handles are small numbers, as Apple's devices are.
//!
//! Every object answers from `REPLIES`, a list of `id=hex` separated by spaces.

#![allow(non_snake_case)]

const HANDLE: usize = 0x400;
const INVALID_VALUE: i32 = -30;

fn reply_to(id: u32) -> Option<Vec<u8>> {
    let (replies, start) = (std::env::var("REPLIES").unwrap(), format!("{id}="));
    let hex = replies.split(' ').find_map(|reply| reply.strip_prefix(&start))?;
    Some((0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect())
}

macro_rules! queries {
    ($($name:ident($($before:ident),*; $($after:ident),*))*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name(
            $($before: usize,)* id: u32, $($after: usize,)* room: usize, out: *mut u8, size: Option<&mut usize>,
        ) -> i32 {
            let Some(reply) = reply_to(id).filter(|reply| out.is_null() || reply.len() <= room) else {
                return INVALID_VALUE;
            };
            if !out.is_null() {
                // SAFETY: the caller gives that much room.
                unsafe { out.copy_from(reply.as_ptr(), reply.len()) };
            }
            size.into_iter().for_each(|size| *size = reply.len());
            0
        }
    )*};
}

queries! {
    clGetPlatformInfo(_platform;)
    clGetDeviceInfo(_device;)
    clGetContextInfo(_context;)
    clGetCommandQueueInfo(_queue;)
    clGetKernelInfo(_kernel;)
    clGetKernelWorkGroupInfo(_kernel, _device;)
    clGetKernelSubGroupInfo(_kernel, _device; _input_size, _input)
    clGetEventInfo(_event;)
}

#[unsafe(no_mangle)]
extern "system" fn clGetPlatformIDs(_: u32, out: Option<&mut usize>, count: Option<&mut u32>) -> i32 {
    out.into_iter().for_each(|out| *out = HANDLE);
    count.into_iter().for_each(|count| *count = 1);
    0
}

#[unsafe(no_mangle)]
extern "system" fn clGetDeviceIDs(_: usize, _: u64, room: u32, out: Option<&mut usize>, count: Option<&mut u32>) -> i32 {
    clGetPlatformIDs(room, out, count)
}

/// These ignore their arguments, and leave the caller's status at success.
macro_rules! returning {
    ($result:expr => $($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> usize {
            $result
        }
    )*};
}

returning! {
    HANDLE => clCreateContext clCreateCommandQueue clCreateCommandQueueWithProperties
    clCreateProgramWithSource clCreateKernel clCreateUserEvent
}

returning! {
    0 => clBuildProgram clFinish clFlush clSetUserEventStatus clRetainEvent clReleaseEvent
    clReleaseKernel clReleaseProgram clReleaseCommandQueue clReleaseContext
}
