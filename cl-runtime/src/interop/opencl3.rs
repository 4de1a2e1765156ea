use opencl3::memory::{self, ClMem};
use opencl3::{command_queue, context, device, event, kernel, platform, program};

use super::maps;
use crate::{Device, Platform};

foreign_types! {
    [] platform::Platform: Platform, Platform::properties_of, |platform| platform.id();
    [] device::Device: Device, Device::properties_of, |device| device.id();
    [] device::SubDevice: Device, Device::properties_of, |device| device.id();
    [] context::Context: Context, maps::context, |context| context.get();
    [] command_queue::CommandQueue: Queue, maps::queue, |queue| queue.get();
    [T] memory::Buffer<T>: Mem, maps::memory, |buffer| buffer.get();
    [] memory::Image: Mem & Image, maps::image, |image| image.get();
    [] memory::Sampler: Sampler, maps::sampler, |sampler| sampler.get();
    [] program::Program: Program, maps::program, |program| program.get();
    [] kernel::Kernel: Kernel, maps::kernel, |kernel| kernel.get();
    [] event::Event: Event, maps::event, |event| event.get();
}
