//! The twin of `annotated.rs`.

use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};

fn main() -> opencl3::Result<()> {
    let device = Device::new(get_all_devices(CL_DEVICE_TYPE_ALL)?[0]);
    println!("CL_DEVICE_NAME: {}", device.name()?);
    println!("CL_DEVICE_MAX_COMPUTE_UNITS: {}", device.max_compute_units()?);
    println!("CL_DEVICE_MAX_WORK_ITEM_SIZES: {:?}", device.max_work_item_sizes()?);
    Ok(())
}
