//! Everything that calls a real driver. Each test covers every device that the loader finds.

mod clinfo;
mod devices;
mod examples;

use cl_runtime::Device;

/// There must be one: a test that loops over no device would check nothing.
fn devices() -> Vec<Device> {
    let devices = Device::all().unwrap();
    assert!(!devices.is_empty(), "these tests need an OpenCL device: run them with ./dev test");
    devices
}
