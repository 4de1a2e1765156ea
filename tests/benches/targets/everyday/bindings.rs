//! A context and a queue of each binding, all on one device.

use std::ptr::null_mut;

use cl_runtime::{Context, Device, Queue};
use opencl3::command_queue::CommandQueue;
use opencl3::memory::CL_MEM_READ_WRITE;

use super::python::Python;

#[derive(Clone, Copy)]
pub enum Binding {
    Ours,
    Opencl3,
    Ocl,
    OclFuture,
}

impl Binding {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ours => "cl-runtime",
            Self::Opencl3 => "opencl3",
            Self::Ocl => "ocl",
            Self::OclFuture => "ocl, its future",
        }
    }
}

pub struct Bindings {
    pub ours: Queue,
    pub opencl3: CommandQueue,
    pub opencl3_context: opencl3::context::Context,
    pub ocl: ocl::Queue,
    pub python: Option<Python>,
}

impl Bindings {
    /// Each peer finds the device by itself, since it may have loaded OpenCL from another file.
    pub fn new() -> Self {
        let device = Device::best().unwrap();
        let (platform, name) = (device.platform().name().unwrap(), device.name().unwrap());
        let is = |wanted: &str, found: String| found.trim() == wanted.trim();
        let ours = Queue::new(&Context::new(&device).unwrap(), &device).unwrap();

        let mut platforms = opencl3::platform::get_platforms().unwrap().into_iter();
        let found = platforms.find(|it| is(&platform, it.name().unwrap())).unwrap();
        let devices = found.get_devices(opencl3::device::CL_DEVICE_TYPE_ALL).unwrap();
        let mut devices = devices.into_iter().map(opencl3::device::Device::new);
        let found = devices.find(|it| is(&name, it.name().unwrap())).unwrap();
        let opencl3_context = opencl3::context::Context::from_device(&found).unwrap();
        let opencl3 = CommandQueue::create_default(&opencl3_context, 0).unwrap();

        let mut platforms = ocl::Platform::list().into_iter();
        let ocl_platform = platforms.find(|it| is(&platform, it.name().unwrap())).unwrap();
        let mut devices = ocl::Device::list_all(ocl_platform).unwrap().into_iter();
        let found = devices.find(|it| is(&name, it.name().unwrap())).unwrap();
        let context = ocl::Context::builder().platform(ocl_platform).devices(found).build();
        let ocl = ocl::Queue::new(&context.unwrap(), found, None).unwrap();

        Self { ours, opencl3, opencl3_context, ocl, python: Python::start(&platform, &name) }
    }

    pub fn finish(&self, binding: Binding) {
        match binding {
            Binding::Ours => self.ours.finish().unwrap(),
            Binding::Opencl3 => self.opencl3.finish().unwrap(),
            Binding::Ocl | Binding::OclFuture => self.ocl.finish().unwrap(),
        }
    }

    pub fn our_buffer(&self, bytes: usize) -> cl_runtime::Buffer<u8> {
        cl_runtime::Buffer::zeroed(self.ours.context(), bytes).unwrap()
    }

    pub fn opencl3_buffer(&self, bytes: usize) -> opencl3::memory::Buffer<u8> {
        let context = &self.opencl3_context;
        unsafe { opencl3::memory::Buffer::create(context, CL_MEM_READ_WRITE, bytes, null_mut()) }
            .unwrap()
    }

    pub fn ocl_buffer(&self, bytes: usize) -> ocl::Buffer<u8> {
        ocl::Buffer::builder().queue(self.ocl.clone()).len(bytes).build().unwrap()
    }
}
