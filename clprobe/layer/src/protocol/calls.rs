//! The table of calls. The layer's hooks and the tool's names are generated from it.

/// Hands the table of OpenCL's functions to the macro `$then`.
///
/// A row has the function's slot in the dispatch table of `CL/cl_icd.h`, unless the function can only be
/// looked up; its signature; its [`Role`](crate::protocol::Role); and its handler in the library's `hooks`,
/// if the call needs more than to be counted, timed and passed on.
///
/// The argument that a function retains or releases is always named `object`.
#[macro_export]
macro_rules! with_calls { ($then:ident) => { $then! {
    // Platforms and devices
    0: clGetPlatformIDs(room: u32, platforms: Opaque, count_out: Opaque) -> Status, Query;
    1: clGetPlatformInfo(platform: Handle, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query;
    2: clGetDeviceIDs(platform: Handle, device_type: u64, room: u32, devices: Opaque, count_out: Opaque) -> Status, Query;
    3: clGetDeviceInfo(device: Handle, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query;
    93: clCreateSubDevices(device: Handle, properties: Opaque, room: u32, devices: Opaque, count_out: Opaque) -> Status, Other;
    89: clCreateSubDevicesEXT(device: Handle, properties: Opaque, room: u32, devices: Opaque, count_out: Opaque) -> Status, Other;
    94: clRetainDevice(device: Handle) -> Status, Quick;
    95: clReleaseDevice(device: Handle) -> Status, Quick;
    90: clRetainDeviceEXT(device: Handle) -> Status, Quick;
    91: clReleaseDeviceEXT(device: Handle) -> Status, Quick;
    140: clGetDeviceAndHostTimer(device: Handle, device_time: Opaque, host_time: Opaque) -> Status, Query;
    141: clGetHostTimer(device: Handle, host_time: Opaque) -> Status, Query;
    65: clGetExtensionFunctionAddress(name: Text) -> Opaque, Query, look_up;
    107: clGetExtensionFunctionAddressForPlatform(platform: Handle, name: Text) -> Opaque, Query, look_up_for_platform;

    // Contexts and queues
    4: clCreateContext(properties: Opaque, count: u32, devices: Handles, notify: Opaque, data: Opaque, status: StatusOut) -> Handle, Create(Context);
    5: clCreateContextFromType(properties: Opaque, device_type: u64, notify: Opaque, data: Opaque, status: StatusOut) -> Handle, Create(Context);
    6: clRetainContext(object: Handle) -> Status, Retain;
    7: clReleaseContext(object: Handle) -> Status, Release(Context), replace::release_context;
    8: clGetContextInfo(context: Handle, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query;
    148: clSetContextDestructorCallback(context: Handle, notify: Opaque, data: Opaque) -> Status, Other, events::set_lasting_callback;
    9: clCreateCommandQueue(context: Handle, device: Handle, flags: u64, status: StatusOut) -> Handle, Create(Queue), queues::create;
    123: clCreateCommandQueueWithProperties(context: Handle, device: Handle, properties: Opaque, status: StatusOut) -> Handle, Create(Queue), queues::create_with_properties;
    clCreateCommandQueueWithPropertiesKHR(context: Handle, device: Handle, properties: Opaque, status: StatusOut) -> Handle, Create(Queue), queues::create_khr;
    10: clRetainCommandQueue(object: Handle) -> Status, Retain;
    11: clReleaseCommandQueue(object: Handle) -> Status, Release(Queue), queues::release;
    12: clGetCommandQueueInfo(queue: Handle, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query, queues::get_info;
    13: clSetCommandQueueProperty(queue: Handle, flags: u64, enable: u32, old: Opaque) -> Status, Other, queues::set_property;
    143: clSetDefaultDeviceCommandQueue(context: Handle, device: Handle, queue: Handle) -> Status, Other;
    46: clFlush(queue: Handle) -> Status, Other;
    47: clFinish(queue: Handle) -> Status, Wait, waits::finish;

    // Memory
    14: clCreateBuffer(context: Handle, flags: u64, size: usize, host: Opaque, status: StatusOut) -> Handle, Create(Buffer), uploads::create_buffer;
    146: clCreateBufferWithProperties(context: Handle, properties: Opaque, flags: u64, size: usize, host: Opaque, status: StatusOut) -> Handle, Create(Buffer), uploads::create_buffer;
    clCreateBufferWithPropertiesINTEL(context: Handle, properties: Opaque, flags: u64, size: usize, host: Opaque, status: StatusOut) -> Handle, Create(Buffer), uploads::create_buffer;
    clCreateBufferNV(context: Handle, flags: u64, nv_flags: u64, size: usize, host: Opaque, status: StatusOut) -> Handle, Create(Buffer), uploads::create_buffer;
    clImportMemoryARM(context: Handle, flags: u64, properties: Opaque, memory: Opaque, length: usize, status: StatusOut) -> Handle, Create(Buffer);
    82: clCreateSubBuffer(buffer: Handle, flags: u64, way: u32, region: Opaque, status: StatusOut) -> Handle, Create(Buffer);
    96: clCreateImage(context: Handle, flags: u64, format: Opaque, description: Opaque, host: Opaque, status: StatusOut) -> Handle, Create(Image);
    147: clCreateImageWithProperties(context: Handle, properties: Opaque, flags: u64, format: Opaque, description: Opaque, host: Opaque, status: StatusOut) -> Handle, Create(Image);
    15: clCreateImage2D(context: Handle, flags: u64, format: Opaque, width: usize, height: usize, row: usize, host: Opaque, status: StatusOut) -> Handle, Create(Image);
    16: clCreateImage3D(context: Handle, flags: u64, format: Opaque, width: usize, height: usize, depth: usize, row: usize, slice: usize, host: Opaque, status: StatusOut) -> Handle, Create(Image);
    124: clCreatePipe(context: Handle, flags: u64, packet_size: u32, packets: u32, properties: Opaque, status: StatusOut) -> Handle, Create(Pipe);
    17: clRetainMemObject(object: Handle) -> Status, Retain;
    18: clReleaseMemObject(object: Handle) -> Status, Release(Buffer);
    83: clSetMemObjectDestructorCallback(memory: Handle, notify: Opaque, data: Opaque) -> Status, Other, events::set_lasting_callback;
    19: clGetSupportedImageFormats(context: Handle, flags: u64, image_type: u32, room: u32, formats: Opaque, count_out: Opaque) -> Status, Query;
    20: clGetMemObjectInfo(memory: Handle, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query;
    21: clGetImageInfo(image: Handle, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query;
    125: clGetPipeInfo(pipe: Handle, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query;
    126: clSVMAlloc(context: Handle, flags: u64, size: usize, alignment: u32) -> Opaque, Create(Svm);
    127: clSVMFree(context: Handle, object: Opaque) -> (), Release(Svm);
    clHostMemAllocINTEL(context: Handle, properties: Opaque, size: usize, alignment: u32, status: StatusOut) -> Opaque, Create(Usm);
    clDeviceMemAllocINTEL(context: Handle, device: Handle, properties: Opaque, size: usize, alignment: u32, status: StatusOut) -> Opaque, Create(Usm);
    clSharedMemAllocINTEL(context: Handle, device: Handle, properties: Opaque, size: usize, alignment: u32, status: StatusOut) -> Opaque, Create(Usm);
    clMemFreeINTEL(context: Handle, object: Opaque) -> Status, Release(Usm);
    clMemBlockingFreeINTEL(context: Handle, object: Opaque) -> Status, Release(Usm);
    clGetMemAllocInfoINTEL(context: Handle, address: Opaque, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query;
    22: clCreateSampler(context: Handle, is_normalized: u32, addressing: u32, filter: u32, status: StatusOut) -> Handle, Create(Sampler);
    133: clCreateSamplerWithProperties(context: Handle, properties: Opaque, status: StatusOut) -> Handle, Create(Sampler);
    23: clRetainSampler(object: Handle) -> Status, Retain;
    24: clReleaseSampler(object: Handle) -> Status, Release(Sampler);
    25: clGetSamplerInfo(sampler: Handle, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query;

    // Programs
    26: clCreateProgramWithSource(context: Handle, count: u32, sources: Opaque, lengths: Opaque, status: StatusOut) -> Handle, Create(Program);
    27: clCreateProgramWithBinary(context: Handle, count: u32, devices: Handles, lengths: Opaque, binaries: Opaque, statuses: Opaque, status: StatusOut) -> Handle, Create(Program), programs::from_binaries;
    97: clCreateProgramWithBuiltInKernels(context: Handle, count: u32, devices: Handles, names: Text, status: StatusOut) -> Handle, Create(Program);
    138: clCreateProgramWithIL(context: Handle, code: Opaque, length: usize, status: StatusOut) -> Handle, Create(Program);
    clCreateProgramWithILKHR(context: Handle, code: Opaque, length: usize, status: StatusOut) -> Handle, Create(Program);
    28: clRetainProgram(object: Handle) -> Status, Retain;
    29: clReleaseProgram(object: Handle) -> Status, Release(Program);
    30: clBuildProgram(program: Handle, count: u32, devices: Handles, options: Text, notify: Opaque, data: Opaque) -> Status, Build, programs::build;
    98: clCompileProgram(program: Handle, count: u32, devices: Handles, options: Text, header_count: u32, headers: Handles, names: Opaque, notify: Opaque, data: Opaque) -> Status, Build, programs::compile;
    99: clLinkProgram(context: Handle, count: u32, devices: Handles, options: Text, input_count: u32, inputs: Handles, notify: Opaque, data: Opaque, status: StatusOut) -> Handle, Create(Program), programs::link;
    31: clUnloadCompiler() -> Status, Other;
    100: clUnloadPlatformCompiler(platform: Handle) -> Status, Other;
    32: clGetProgramInfo(program: Handle, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query, programs::get_info;
    33: clGetProgramBuildInfo(program: Handle, device: Handle, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query;
    144: clSetProgramReleaseCallback(program: Handle, notify: Opaque, data: Opaque) -> Status, Other;
    145: clSetProgramSpecializationConstant(program: Handle, id: u32, size: usize, argument: Opaque) -> Status, Other, capture::specialize;

    // Kernels
    34: clCreateKernel(program: Handle, name: Text, status: StatusOut) -> Handle, Create(Kernel);
    137: clCloneKernel(kernel: Handle, status: StatusOut) -> Handle, Create(Kernel), capture::clone_kernel;
    35: clCreateKernelsInProgram(program: Handle, room: u32, kernels: Handles, count_out: Opaque) -> Status, Create(Kernel), programs::create_kernels;
    36: clRetainKernel(object: Handle) -> Status, Retain;
    37: clReleaseKernel(object: Handle) -> Status, Release(Kernel), programs::release_kernel;
    38: clSetKernelArg(kernel: Handle, index: u32, size: usize, argument: Opaque) -> Status, Quick, capture::set_argument;
    134: clSetKernelArgSVMPointer(kernel: Handle, index: u32, address: Opaque) -> Status, Quick, capture::set_address;
    clSetKernelArgMemPointerINTEL(kernel: Handle, index: u32, address: Opaque) -> Status, Quick, capture::set_address;
    clSetKernelArgDevicePointerEXT(kernel: Handle, index: u32, address: u64) -> Status, Quick, capture::set_address;
    135: clSetKernelExecInfo(kernel: Handle, query: u32, size: usize, argument: Opaque) -> Status, Quick, capture::set_exec_info;
    39: clGetKernelInfo(kernel: Handle, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query;
    40: clGetKernelWorkGroupInfo(kernel: Handle, device: Handle, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query;
    101: clGetKernelArgInfo(kernel: Handle, index: u32, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query;
    142: clGetKernelSubGroupInfo(kernel: Handle, device: Handle, query: u32, input_size: usize, input: Opaque, size: usize, value: Opaque, size_out: Opaque) -> Status, Query;
    136: clGetKernelSubGroupInfoKHR(kernel: Handle, device: Handle, query: u32, input_size: usize, input: Opaque, size: usize, value: Opaque, size_out: Opaque) -> Status, Query;

    // Events
    41: clWaitForEvents(count: u32, events: Handles) -> Status, Wait, downloads::wait_for_events;
    42: clGetEventInfo(event: Handle, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query, events::get_info;
    45: clGetEventProfilingInfo(event: Handle, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query, events::get_profiling_info;
    43: clRetainEvent(object: Handle) -> Status, Retain;
    44: clReleaseEvent(object: Handle) -> Status, Release(Event);
    81: clSetEventCallback(event: Handle, at: i32, notify: Opaque, data: Opaque) -> Status, Other, sanitize::set_callback;
    84: clCreateUserEvent(context: Handle, status: StatusOut) -> Handle, Create(Event), events::create_gate;
    85: clSetUserEventStatus(event: Handle, outcome: i32) -> Status, Other, events::set_gate;

    // Commands
    59: clEnqueueNDRangeKernel(queue: Handle, kernel: Handle, dimensions: u32, offset: Sizes, global: Sizes, local: Sizes, waits: u32, wait_list: Handles, event: EventOut) -> Status, Launch, launches::launch;
    60: clEnqueueTask(queue: Handle, kernel: Handle, waits: u32, wait_list: Handles, event: EventOut) -> Status, Launch, launches::launch;
    61: clEnqueueNativeKernel(queue: Handle, function: Opaque, data: Opaque, size: usize, count: u32, buffers: Handles, places: Opaque, waits: u32, wait_list: Handles, event: EventOut) -> Status, Launch, commands::run;
    48: clEnqueueReadBuffer(queue: Handle, buffer: Handle, blocking: u32, offset: usize, size: usize, host: Opaque, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, downloads::read_buffer;
    49: clEnqueueWriteBuffer(queue: Handle, buffer: Handle, blocking: u32, offset: usize, size: usize, host: Opaque, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, uploads::write_buffer;
    86: clEnqueueReadBufferRect(queue: Handle, buffer: Handle, blocking: u32, origin: Sizes, host_origin: Sizes, region: Sizes, row: usize, slice: usize, host_row: usize, host_slice: usize, host: Opaque, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    87: clEnqueueWriteBufferRect(queue: Handle, buffer: Handle, blocking: u32, origin: Sizes, host_origin: Sizes, region: Sizes, row: usize, slice: usize, host_row: usize, host_slice: usize, host: Opaque, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    51: clEnqueueReadImage(queue: Handle, image: Handle, blocking: u32, origin: Sizes, region: Sizes, row: usize, slice: usize, host: Opaque, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    52: clEnqueueWriteImage(queue: Handle, image: Handle, blocking: u32, origin: Sizes, region: Sizes, row: usize, slice: usize, host: Opaque, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    50: clEnqueueCopyBuffer(queue: Handle, from: Handle, to: Handle, from_offset: usize, to_offset: usize, size: usize, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    88: clEnqueueCopyBufferRect(queue: Handle, from: Handle, to: Handle, from_origin: Sizes, to_origin: Sizes, region: Sizes, from_row: usize, from_slice: usize, to_row: usize, to_slice: usize, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    53: clEnqueueCopyImage(queue: Handle, from: Handle, to: Handle, from_origin: Sizes, to_origin: Sizes, region: Sizes, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    54: clEnqueueCopyImageToBuffer(queue: Handle, image: Handle, buffer: Handle, origin: Sizes, region: Sizes, offset: usize, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    55: clEnqueueCopyBufferToImage(queue: Handle, buffer: Handle, image: Handle, offset: usize, origin: Sizes, region: Sizes, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    102: clEnqueueFillBuffer(queue: Handle, buffer: Handle, pattern: Opaque, pattern_size: usize, offset: usize, size: usize, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    103: clEnqueueFillImage(queue: Handle, image: Handle, colour: Opaque, origin: Sizes, region: Sizes, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    104: clEnqueueMigrateMemObjects(queue: Handle, count: u32, objects: Handles, flags: u64, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    56: clEnqueueMapBuffer(queue: Handle, buffer: Handle, blocking: u32, flags: u64, offset: usize, size: usize, waits: u32, wait_list: Handles, event: EventOut, status: StatusOut) -> Opaque, Transfer, commands::run;
    57: clEnqueueMapImage(queue: Handle, image: Handle, blocking: u32, flags: u64, origin: Sizes, region: Sizes, row: Opaque, slice: Opaque, waits: u32, wait_list: Handles, event: EventOut, status: StatusOut) -> Opaque, Transfer, commands::run;
    58: clEnqueueUnmapMemObject(queue: Handle, memory: Handle, address: Opaque, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    129: clEnqueueSVMMemcpy(queue: Handle, blocking: u32, to: Opaque, from: Opaque, size: usize, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    130: clEnqueueSVMMemFill(queue: Handle, address: Opaque, pattern: Opaque, pattern_size: usize, size: usize, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    131: clEnqueueSVMMap(queue: Handle, blocking: u32, flags: u64, address: Opaque, size: usize, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    132: clEnqueueSVMUnmap(queue: Handle, address: Opaque, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    139: clEnqueueSVMMigrateMem(queue: Handle, count: u32, addresses: Opaque, sizes: Opaque, flags: u64, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    128: clEnqueueSVMFree(queue: Handle, count: u32, addresses: Opaque, free: Opaque, data: Opaque, waits: u32, wait_list: Handles, event: EventOut) -> Status, Other, commands::free_svm;
    clEnqueueMemcpyINTEL(queue: Handle, blocking: u32, to: Opaque, from: Opaque, size: usize, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    clEnqueueMemFillINTEL(queue: Handle, address: Opaque, pattern: Opaque, pattern_size: usize, size: usize, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    clEnqueueMemsetINTEL(queue: Handle, address: Opaque, byte: i32, size: usize, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    clEnqueueMigrateMemINTEL(queue: Handle, address: Opaque, size: usize, flags: u64, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    clEnqueueMemAdviseINTEL(queue: Handle, address: Opaque, size: usize, advice: u32, waits: u32, wait_list: Handles, event: EventOut) -> Status, Other, commands::run;
    105: clEnqueueMarkerWithWaitList(queue: Handle, waits: u32, wait_list: Handles, event: EventOut) -> Status, Other, commands::run;
    106: clEnqueueBarrierWithWaitList(queue: Handle, waits: u32, wait_list: Handles, event: EventOut) -> Status, Other, commands::run;
    62: clEnqueueMarker(queue: Handle, event: EventOut) -> Status, Other, commands::old_marker;
    63: clEnqueueWaitForEvents(queue: Handle, waits: u32, wait_list: Handles) -> Status, Other, commands::old_barrier;
    64: clEnqueueBarrier(queue: Handle) -> Status, Other, commands::old_barrier;

    // Command buffers
    clCreateCommandBufferKHR(count: u32, queues: Handles, properties: Opaque, status: StatusOut) -> Handle, Create(CommandBuffer), command_buffers::create;
    clRemapCommandBufferKHR(buffer: Handle, is_automatic: u32, count: u32, queues: Handles, command_count: u32, commands: Opaque, commands_out: Opaque, status: StatusOut) -> Handle, Create(CommandBuffer), command_buffers::remap;
    clRetainCommandBufferKHR(object: Handle) -> Status, Retain;
    clReleaseCommandBufferKHR(object: Handle) -> Status, Release(CommandBuffer);
    clFinalizeCommandBufferKHR(buffer: Handle) -> Status, Other;
    clEnqueueCommandBufferKHR(count: u32, queues: Handles, buffer: Handle, waits: u32, wait_list: Handles, event: EventOut) -> Status, Launch, command_buffers::enqueue;

    // Sharing with GL and EGL
    66: clCreateFromGLBuffer(context: Handle, flags: u64, gl_buffer: u32, status: StatusOut) -> Handle, Create(Buffer);
    108: clCreateFromGLTexture(context: Handle, flags: u64, target: u32, level: i32, texture: u32, status: StatusOut) -> Handle, Create(Image);
    67: clCreateFromGLTexture2D(context: Handle, flags: u64, target: u32, level: i32, texture: u32, status: StatusOut) -> Handle, Create(Image);
    68: clCreateFromGLTexture3D(context: Handle, flags: u64, target: u32, level: i32, texture: u32, status: StatusOut) -> Handle, Create(Image);
    69: clCreateFromGLRenderbuffer(context: Handle, flags: u64, gl_buffer: u32, status: StatusOut) -> Handle, Create(Image);
    119: clCreateFromEGLImageKHR(context: Handle, display: Opaque, image: Opaque, flags: u64, properties: Opaque, status: StatusOut) -> Handle, Create(Image);
    92: clCreateEventFromGLsyncKHR(context: Handle, sync: Opaque, status: StatusOut) -> Handle, Create(Event);
    122: clCreateEventFromEGLSyncKHR(context: Handle, sync: Opaque, display: Opaque, status: StatusOut) -> Handle, Create(Event);
    70: clGetGLObjectInfo(memory: Handle, type_out: Opaque, name_out: Opaque) -> Status, Query;
    71: clGetGLTextureInfo(memory: Handle, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query;
    74: clGetGLContextInfoKHR(properties: Opaque, query: u32, size: usize, value: Opaque, size_out: Opaque) -> Status, Query;
    72: clEnqueueAcquireGLObjects(queue: Handle, count: u32, objects: Handles, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    73: clEnqueueReleaseGLObjects(queue: Handle, count: u32, objects: Handles, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    120: clEnqueueAcquireEGLObjectsKHR(queue: Handle, count: u32, objects: Handles, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
    121: clEnqueueReleaseEGLObjectsKHR(queue: Handle, count: u32, objects: Handles, waits: u32, wait_list: Handles, event: EventOut) -> Status, Transfer, commands::run;
} } }
