use super::maps;
use crate::{Device, Platform};

foreign_types! {
    [] ocl::Platform: Platform, Platform::properties_of, |platform| platform.as_core().as_ptr();
    [] ocl::Device: Device, Device::properties_of, |device| device.as_core().as_raw();
    [] ocl::Context: Context, maps::context, |context| context.as_core().as_ptr();
    [] ocl::Queue: Queue, maps::queue, |queue| queue.as_core().as_ptr();
    [T: ocl::OclPrm] ocl::Buffer<T>: Mem, maps::memory, |buffer| buffer.as_core().as_ptr();
    [T: ocl::OclPrm] ocl::Image<T>: Mem & Image, maps::image, |image| image.as_core().as_ptr();
    [] ocl::Sampler: Sampler, maps::sampler, |sampler| sampler_handle(sampler);
    [] ocl::Program: Program, maps::program, |program| program.as_core().as_ptr();
    [] ocl::Kernel: Kernel, maps::kernel, |kernel| kernel.as_core().as_ptr();
    [] ocl::Event: Event, maps::event, |event| event_handle(event);
}

fn sampler_handle(sampler: &ocl::Sampler) -> *mut std::ffi::c_void {
    // SAFETY: the pointer is only lent, and never released.
    unsafe { sampler.as_ptr() }
}

/// The event's handle. That of an empty event is null, which every loader refuses.
fn event_handle(event: &ocl::Event) -> *mut std::ffi::c_void {
    // SAFETY: the pointer is only lent, and never released.
    unsafe { *event.as_core().as_ptr_ref() }
}
