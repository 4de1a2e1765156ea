//! The function table, and a checked wrapper for each function.
//!
//! The signatures are written here because opencl-sys declares its function types `"C"`, and the
//! API is `"system"`. Each wrapper has the safety requirements of the OpenCL function that it calls.

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::any::Any;
use std::ffi::{c_char, c_void};
use std::mem::transmute;
use std::sync::OnceLock;

use opencl_sys::{cl_bitfield, cl_bool, cl_image_desc, cl_image_format, cl_int, cl_uint};

use super::library::symbol;
use super::serial::turn_for;
use super::{Raw, loader};
use crate::error::{Error, Result, Status};
use crate::types::Version;

/// A `clGet*Info` function that takes one handle.
pub(crate) type GetInfo =
    unsafe extern "system" fn(Raw, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;

/// A `clGet*Info` function that also takes a device or an argument's index.
pub(crate) type GetInfoFor<T> =
    unsafe extern "system" fn(Raw, T, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;

type GetSubGroupInfo = unsafe extern "system" fn(
    Raw,
    Raw,
    cl_uint,
    usize,
    *const c_void,
    usize,
    *mut c_void,
    *mut usize,
) -> cl_int;

/// `clLinkProgram` returns a program with the log even when it fails.
type LinkProgram = unsafe extern "system" fn(
    Raw,
    cl_uint,
    *const Raw,
    *const c_char,
    cl_uint,
    *const Raw,
    Unused,
    Unused,
    *mut cl_int,
) -> Raw;

type FindExtensionFunction = unsafe extern "system" fn(Raw, *const c_char) -> *mut c_void;

pub(crate) type EventCallback = unsafe extern "system" fn(Raw, cl_int, *mut c_void);

type MemoryCallback = unsafe extern "system" fn(Raw, *mut c_void);

/// A callback and its data that we never pass.
type Unused = *const c_void;

/// An origin or a region, in three dimensions.
type Xyz<'a> = &'a [usize; 3];

/// The arguments that every `clEnqueue*` function shares.
#[derive(Clone, Copy)]
pub(crate) struct Enqueue<'a> {
    pub queue: Raw,
    pub wait_list: &'a [Raw],
    /// Where the command's event goes, or null for none.
    pub event: *mut Raw,
}

impl Enqueue<'_> {
    /// OpenCL wants null for an empty list.
    fn list(&self) -> *const Raw {
        if self.wait_list.is_empty() { std::ptr::null() } else { self.wait_list.as_ptr() }
    }
}

/// The first argument if it is a handle, or else null. The caller of a function that starts with a
/// list, such as `clWaitForEvents`, takes the driver's turn itself.
macro_rules! first_handle {
    ($first:ident $($rest:ident)*) => {
        (&$first as &dyn Any).downcast_ref().copied().unwrap_or(Raw::NULL)
    };
}

/// The loader's function of this name, or the error that says why there is none.
macro_rules! function {
    ($name:ident) => {
        $crate::ffi::functions().$name.ok_or_else(|| $crate::ffi::missing(stringify!($name)))
    };
}

pub(crate) use function;

/// The groups differ in how a function reports: by its result or through a last argument, and
/// with or without a queue, a wait list and an event.
macro_rules! functions {
    (
        unwrapped { $($info:ident: $info_type:ty;)* }
        status { $($(#[$call_attribute:meta])? $call:ident($($call_arg:ident: $call_type:ty),*);)* }
        create { $($create:ident($($create_arg:ident: $create_type:ty),*);)* }
        enqueue { $($(#[$enqueue_attribute:meta])? $enqueue:ident($($enqueue_arg:ident: $enqueue_type:ty),*);)* }
        map { $($map:ident($($map_arg:ident: $map_type:ty),*);)* }
    ) => {
        pub(crate) struct Functions {
            $(pub $info: Option<$info_type>,)*
            $(pub $call: Option<unsafe extern "system" fn($($call_type),*) -> cl_int>,)*
            $(pub $create: Option<unsafe extern "system" fn($($create_type,)* *mut cl_int) -> Raw>,)*
            $(pub $enqueue: Option<
                unsafe extern "system" fn(Raw, $($enqueue_type,)* cl_uint, *const Raw, *mut Raw) -> cl_int,
            >,)*
            $(pub $map: Option<
                unsafe extern "system" fn(
                    Raw, $($map_type,)* cl_uint, *const Raw, *mut Raw, *mut cl_int,
                ) -> *mut c_void,
            >,)*
        }

        impl Functions {
            /// # Safety
            /// `find` gives the OpenCL function of each name, or null.
            #[allow(clippy::missing_transmute_annotations, reason = "each field has its own type")]
            unsafe fn resolve(find: &dyn Fn(&str) -> *mut c_void) -> Self {
                // SAFETY: the caller vouches for the functions, and the table has their signatures.
                unsafe {
                    Self {
                        $($info: transmute(find(stringify!($info))),)*
                        $($call: transmute(find(stringify!($call))),)*
                        $($create: transmute(find(stringify!($create))),)*
                        $($enqueue: transmute(find(stringify!($enqueue))),)*
                        $($map: transmute(find(stringify!($map))),)*
                    }
                }
            }
        }

        $(
            $(#[$call_attribute])?
            pub(crate) unsafe fn $call($($call_arg: $call_type),*) -> Result<()> {
                let function = function!($call)?;
                // SAFETY: the caller meets the function's requirements.
                check(stringify!($call), unsafe {
                    let _turn = turn_for(first_handle!($($call_arg)*));
                    function($($call_arg),*)
                })
            }
        )*

        $(
            pub(crate) unsafe fn $create($($create_arg: $create_type),*) -> Result<Raw> {
                let (function, mut code) = (function!($create)?, 0);
                // SAFETY: the caller meets the function's requirements.
                let raw = unsafe {
                    let _turn = turn_for(first_handle!($($create_arg)*));
                    function($($create_arg,)* &mut code)
                };
                created(stringify!($create), raw, code)
            }
        )*

        $(
            $(#[$enqueue_attribute])?
            pub(crate) unsafe fn $enqueue(to: Enqueue<'_>, $($enqueue_arg: $enqueue_type),*) -> Result<()> {
                let (function, count) = (function!($enqueue)?, to.wait_list.len() as cl_uint);
                // SAFETY: the caller meets the function's requirements.
                check(stringify!($enqueue), unsafe {
                    let _turn = turn_for(to.queue);
                    function(to.queue, $($enqueue_arg,)* count, to.list(), to.event)
                })
            }
        )*

        $(
            pub(crate) unsafe fn $map(to: Enqueue<'_>, $($map_arg: $map_type),*) -> Result<Raw> {
                let (function, count, mut code) = (function!($map)?, to.wait_list.len() as cl_uint, 0);
                // SAFETY: the caller meets the function's requirements.
                let start = unsafe {
                    let _turn = turn_for(to.queue);
                    function(to.queue, $($map_arg,)* count, to.list(), to.event, &mut code)
                };
                created(stringify!($map), Raw(start), code)
            }
        )*
    };
}

functions! {
    unwrapped {
        clGetPlatformInfo: GetInfo;
        clGetDeviceInfo: GetInfo;
        clGetContextInfo: GetInfo;
        clGetCommandQueueInfo: GetInfo;
        clGetMemObjectInfo: GetInfo;
        clGetImageInfo: GetInfo;
        clGetPipeInfo: GetInfo;
        clGetSamplerInfo: GetInfo;
        clGetProgramInfo: GetInfo;
        clGetProgramBuildInfo: GetInfoFor<Raw>;
        clGetKernelInfo: GetInfo;
        clGetKernelArgInfo: GetInfoFor<cl_uint>;
        clGetKernelWorkGroupInfo: GetInfoFor<Raw>;
        clGetKernelSubGroupInfo: GetSubGroupInfo;
        clGetEventInfo: GetInfo;
        clGetEventProfilingInfo: GetInfo;
        clLinkProgram: LinkProgram;
        clSVMAlloc: unsafe extern "system" fn(Raw, cl_bitfield, usize, cl_uint) -> Raw;
        clSVMFree: unsafe extern "system" fn(Raw, Raw);
        clGetExtensionFunctionAddressForPlatform: FindExtensionFunction;
    }
    status {
        clGetPlatformIDs(room: cl_uint, platforms: *mut Raw, count: *mut cl_uint);
        clGetDeviceIDs(platform: Raw, types: cl_bitfield, room: cl_uint, devices: *mut Raw, count: *mut cl_uint);
        clCreateSubDevices(parent: Raw, scheme: *const usize, room: cl_uint, devices: *mut Raw, count: *mut cl_uint);
        clGetSupportedImageFormats(context: Raw, flags: cl_bitfield, image_type: cl_uint, room: cl_uint, formats: *mut [cl_uint; 2], count: *mut cl_uint);
        clBuildProgram(program: Raw, count: cl_uint, devices: *const Raw, options: *const c_char, notify: Unused, data: Unused);
        clCompileProgram(program: Raw, count: cl_uint, devices: *const Raw, options: *const c_char, header_count: cl_uint, headers: *const Raw, names: *const *const c_char, notify: Unused, data: Unused);
        #[inline(always)]
        clSetKernelArg(kernel: Raw, index: cl_uint, size: usize, value: *const c_void);
        clSetKernelArgSVMPointer(kernel: Raw, index: cl_uint, address: Raw);
        clFlush(queue: Raw);
        clFinish(queue: Raw);
        clWaitForEvents(count: cl_uint, events: *const Raw);
        clSetEventCallback(event: Raw, status: cl_int, notify: EventCallback, data: *mut c_void);
        clSetMemObjectDestructorCallback(memory: Raw, notify: MemoryCallback, data: *mut c_void);
        clSetUserEventStatus(event: Raw, status: cl_int);
        clEnqueueMarker(queue: Raw, event: *mut Raw);
        clEnqueueBarrier(queue: Raw);
        clEnqueueWaitForEvents(queue: Raw, count: cl_uint, events: *const Raw);
        clRetainDevice(device: Raw);
        clRetainContext(context: Raw);
        clRetainCommandQueue(queue: Raw);
        clRetainMemObject(memory: Raw);
        clRetainSampler(sampler: Raw);
        clRetainProgram(program: Raw);
        clRetainKernel(kernel: Raw);
        clRetainEvent(event: Raw);
        clReleaseDevice(device: Raw);
        clReleaseContext(context: Raw);
        clReleaseCommandQueue(queue: Raw);
        clReleaseMemObject(memory: Raw);
        clReleaseSampler(sampler: Raw);
        clReleaseProgram(program: Raw);
        clReleaseKernel(kernel: Raw);
        clReleaseEvent(event: Raw);
    }
    create {
        clCreateContext(properties: *const usize, count: cl_uint, devices: *const Raw, notify: *const c_void, data: Unused);
        clCreateCommandQueue(context: Raw, device: Raw, properties: cl_bitfield);
        clCreateCommandQueueWithProperties(context: Raw, device: Raw, properties: *const u64);
        clCreateBuffer(context: Raw, flags: cl_bitfield, size: usize, host: *const c_void);
        clCreateSubBuffer(buffer: Raw, flags: cl_bitfield, how: cl_uint, origin_and_size: &[usize; 2]);
        clCreateImage(context: Raw, flags: cl_bitfield, format: &cl_image_format, shape: &cl_image_desc, host: *const c_void);
        clCreateImage2D(context: Raw, flags: cl_bitfield, format: &cl_image_format, width: usize, height: usize, row_pitch: usize, host: *const c_void);
        clCreateImage3D(context: Raw, flags: cl_bitfield, format: &cl_image_format, width: usize, height: usize, depth: usize, row_pitch: usize, slice_pitch: usize, host: *const c_void);
        clCreatePipe(context: Raw, flags: cl_bitfield, packet_size: cl_uint, packets: cl_uint, properties: *const usize);
        clCreateSampler(context: Raw, normalized: cl_bool, addressing: cl_uint, filter: cl_uint);
        clCreateProgramWithSource(context: Raw, count: cl_uint, parts: *const *const c_char, lengths: *const usize);
        clCreateProgramWithBinary(context: Raw, count: cl_uint, devices: *const Raw, lengths: *const usize, binaries: *const *const u8, statuses: *mut cl_int);
        clCreateProgramWithIL(context: Raw, il: *const c_void, length: usize);
        clCreateKernel(program: Raw, name: *const c_char);
        clCreateUserEvent(context: Raw);
    }
    enqueue {
        #[inline(always)]
        clEnqueueNDRangeKernel(kernel: Raw, dimensions: cl_uint, offset: Option<Xyz<'_>>, global: Xyz<'_>, local: Option<Xyz<'_>>);
        clEnqueueReadBuffer(buffer: Raw, blocking: cl_bool, offset: usize, size: usize, host: *mut c_void);
        clEnqueueWriteBuffer(buffer: Raw, blocking: cl_bool, offset: usize, size: usize, host: *mut c_void);
        clEnqueueReadBufferRect(buffer: Raw, blocking: cl_bool, origin: Xyz<'_>, host_origin: Xyz<'_>, size: Xyz<'_>, row: usize, slice: usize, host_row: usize, host_slice: usize, host: *mut c_void);
        clEnqueueWriteBufferRect(buffer: Raw, blocking: cl_bool, origin: Xyz<'_>, host_origin: Xyz<'_>, size: Xyz<'_>, row: usize, slice: usize, host_row: usize, host_slice: usize, host: *mut c_void);
        clEnqueueReadImage(image: Raw, blocking: cl_bool, origin: Xyz<'_>, size: Xyz<'_>, host_row: usize, host_slice: usize, host: *mut c_void);
        clEnqueueWriteImage(image: Raw, blocking: cl_bool, origin: Xyz<'_>, size: Xyz<'_>, host_row: usize, host_slice: usize, host: *mut c_void);
        clEnqueueCopyBuffer(from: Raw, into: Raw, from_offset: usize, into_offset: usize, size: usize);
        clEnqueueCopyBufferRect(from: Raw, into: Raw, from_origin: Xyz<'_>, into_origin: Xyz<'_>, size: Xyz<'_>, from_row: usize, from_slice: usize, into_row: usize, into_slice: usize);
        clEnqueueCopyImage(from: Raw, into: Raw, from_origin: Xyz<'_>, into_origin: Xyz<'_>, size: Xyz<'_>);
        clEnqueueCopyImageToBuffer(from: Raw, into: Raw, origin: Xyz<'_>, size: Xyz<'_>, offset: usize);
        clEnqueueCopyBufferToImage(from: Raw, into: Raw, offset: usize, origin: Xyz<'_>, size: Xyz<'_>);
        clEnqueueFillBuffer(buffer: Raw, pattern: *const c_void, pattern_size: usize, offset: usize, size: usize);
        clEnqueueFillImage(image: Raw, color: &[u32; 4], origin: Xyz<'_>, size: Xyz<'_>);
        clEnqueueUnmapMemObject(memory: Raw, host: *mut c_void);
        clEnqueueSVMMemcpy(blocking: cl_bool, into: Raw, from: Raw, size: usize);
        clEnqueueSVMMemFill(start: Raw, pattern: *const c_void, pattern_size: usize, size: usize);
        clEnqueueSVMMap(blocking: cl_bool, flags: cl_bitfield, start: Raw, size: usize);
        clEnqueueSVMUnmap(start: Raw);
        clEnqueueMarkerWithWaitList();
        clEnqueueBarrierWithWaitList();
    }
    map {
        clEnqueueMapBuffer(buffer: Raw, blocking: cl_bool, flags: cl_bitfield, offset: usize, size: usize);
        clEnqueueMapImage(image: Raw, blocking: cl_bool, flags: cl_bitfield, origin: Xyz<'_>, size: Xyz<'_>, row: *mut usize, slice: *mut usize);
    }
}

impl Functions {
    /// The OpenCL version of the newest function that the library has. None is newer than 2.1.
    pub fn version(&self) -> Version {
        let brings = [
            (self.clGetKernelSubGroupInfo.is_some(), Version::new(2, 1)),
            (self.clCreateCommandQueueWithProperties.is_some(), Version::new(2, 0)),
            (self.clEnqueueMarkerWithWaitList.is_some(), Version::new(1, 2)),
            (self.clCreateUserEvent.is_some(), Version::new(1, 1)),
        ];
        brings.iter().find(|(is_there, _)| *is_there).map_or(Version::new(1, 0), |found| found.1)
    }
}

/// The loader's functions. Without a loader there are none.
#[inline]
pub(crate) fn functions() -> &'static Functions {
    static FUNCTIONS: OnceLock<Functions> = OnceLock::new();
    let find =
        |name: &str| loader().ok().and_then(|it| symbol(&it.library, name)).unwrap_or_default();
    // SAFETY: in an OpenCL library these names are the OpenCL functions, and it stays loaded.
    FUNCTIONS.get_or_init(|| unsafe { Functions::resolve(&find) })
}

#[cold]
pub(crate) fn missing(function: &'static str) -> Error {
    match loader() {
        Ok(loader) => Error::MissingFunction { function, loader: loader.path.clone() },
        Err(error) => error.clone(),
    }
}

#[inline]
pub(crate) fn check(function: &'static str, code: cl_int) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(Error::Call { function, status: Status::new(code) }) }
}

/// The outcome of a function that returns an object, and writes its status through a pointer.
pub(crate) fn created(function: &'static str, raw: Raw, code: cl_int) -> Result<Raw> {
    check(function, code)?;
    if raw == Raw::NULL {
        return Err(Error::Other(format!("{function} reported success, but returned nothing")));
    }
    Ok(raw)
}
