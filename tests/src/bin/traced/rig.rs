use std::ffi::{CString, c_char};
use std::ptr::{null, null_mut};

use cl_property_tests::raw::{check, made};
use cl_runtime::types::Version;
use cl_runtime::{Context, Device, Kernel, Program, RawHandle};
use cl_sys::*;

pub const BYTES: usize = 1024;

const SOURCE: &str = "
    kernel void increment(global int* x) { x[get_global_id(0)] += 1; }
    kernel void decrement(global int* x) { x[get_global_id(0)] -= 1; }
    kernel void spin(global uint* x) { for (uint i = 0; i < 10000000; i++) x[i % 4] += x[i % 3] * i; }
    kernel void stray(global int* x) { x[(size_t)1 << 44] = 1; }";

unsafe extern "system" {
    /// `cl_sys` declares it without a result.
    fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void;
}

/// A queue without profiling, and a kernel that is ready to launch.
pub struct Rig {
    pub device: Device,
    pub context: Context,
    pub program: Program,
    pub queue: cl_command_queue,
    pub buffer: cl_mem,
    pub kernel: Kernel,
}

impl Rig {
    pub fn new() -> Self {
        let index = std::env::var("DEVICE").ok().map(|index| index.parse().unwrap());
        let mut devices = Device::all().unwrap();
        let device = devices.remove(index.unwrap_or(devices.len() - 1));
        let context = Context::new(&device).unwrap();
        let program = Program::build(&context, SOURCE, "").unwrap();
        let kernel = program.kernel("increment").unwrap();
        let mut rig =
            Self { device, context, program, queue: null_mut(), buffer: null_mut(), kernel };
        (rig.queue, rig.buffer) = (rig.new_queue(0), rig.new_buffer());
        rig.kernel = rig.new_kernel("increment");
        rig
    }

    pub fn is_at_least(&self, major: u16, minor: u16) -> bool {
        Version::from_text(&self.device.version().unwrap()) >= Some(Version::new(major, minor))
    }

    pub fn new_queue(&self, flags: u64) -> cl_command_queue {
        let (context, device) = (self.context.raw_handle(), self.device.raw_handle());
        made(|status| unsafe { clCreateCommandQueue(context, device, flags, status) })
    }

    /// The flag, if the device has it.
    pub fn out_of_order(&self) -> u64 {
        self.device.queue_on_host_properties().unwrap().bits()
            & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
    }

    pub fn new_buffer(&self) -> cl_mem {
        let (context, mut zeros) = (self.context.raw_handle(), [0u8; BYTES]);
        let zeros = zeros.as_mut_ptr().cast();
        made(|status| unsafe {
            clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, zeros, status)
        })
    }

    pub fn new_kernel(&self, name: &str) -> Kernel {
        let (kernel, buffer) =
            (self.program.kernel(name).unwrap(), (&raw const self.buffer).cast());
        check(unsafe { clSetKernelArg(kernel.raw_handle(), 0, size_of::<cl_mem>(), buffer) });
        kernel
    }

    /// A function of an extension, whose type is `F`. With `LOOKUP=old`, no platform is named.
    pub fn function<F>(&self, name: &str) -> Option<F> {
        let (name, platform) = (CString::new(name).unwrap(), self.device.platform().raw_handle());
        let address = match std::env::var("LOOKUP").as_deref() {
            Ok("old") => unsafe { clGetExtensionFunctionAddress(name.as_ptr()) },
            _ => unsafe { clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr()) },
        };
        (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
    }

    pub fn new_gate(&self) -> cl_event {
        made(|status| unsafe { clCreateUserEvent(self.context.raw_handle(), status) })
    }

    pub fn launch(&self, count: usize) {
        (0..count).for_each(|_| launch(self.queue, self.kernel.raw_handle(), &[], null_mut()));
    }

    pub fn launch_with_event(&self, after: &[cl_event]) -> cl_event {
        let mut event = null_mut();
        launch(self.queue, self.kernel.raw_handle(), after, &mut event);
        event
    }

    pub fn finish(&self) {
        check(unsafe { clFinish(self.queue) });
    }
}

/// Launches 8 by 2 work-items.
pub fn launch(
    queue: cl_command_queue,
    kernel: cl_kernel,
    after: &[cl_event],
    event: *mut cl_event,
) {
    let (size, list) = ([8, 2], if after.is_empty() { null() } else { after.as_ptr() });
    check(unsafe {
        clEnqueueNDRangeKernel(
            queue,
            kernel,
            2,
            null(),
            size.as_ptr(),
            null(),
            after.len() as u32,
            list,
            event,
        )
    });
}

pub fn status_of(event: cl_event) -> i32 {
    let mut status = 0i32;
    let name = CL_EVENT_COMMAND_EXECUTION_STATUS;
    check(unsafe { clGetEventInfo(event, name, 4, (&raw mut status).cast(), null_mut()) });
    status
}

/// Prints the name and the line, which the call must be on too.
#[macro_export]
macro_rules! named {
    ($name:literal, $call:expr) => {{
        println!("{} {}", $name, line!());
        $call
    }};
}
