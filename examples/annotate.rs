//! Shows the three places for `#[cl_property]`: on a wrapper struct, on methods, and on the fields
//! of a snapshot.

#![forbid(unsafe_code)]

use std::error::Error;

use cl_runtime::{
    ClProperties, Device, InfoSource, Properties, Result, cl_properties, cl_property,
};

// 1. On a wrapper struct: accessors and the map, with nothing else to write.
#[derive(InfoSource)]
#[cl_property("CL_DEVICE_NAME")]
#[cl_property("CL_DEVICE_MAX_WORK_ITEM_SIZES")]
#[cl_property("CL_DEVICE_MAX_COMPUTE_UNITS", name = cores)]
struct Gpu(Device);

// 2. On methods: your own names and docs, and computed properties.
#[derive(InfoSource)]
struct Card<'a>(&'a Device);

#[cl_properties]
impl Card<'_> {
    /// The device's vendor.
    #[cl_property("CL_DEVICE_VENDOR")]
    fn maker(&self) -> Result<String>;

    #[cl_property("cl_khr_fp64")]
    fn has_fp64(&self) -> Result<bool> {
        Ok(self.0.extensions()?.iter().any(|name| name == "cl_khr_fp64"))
    }
}

// 3. On the fields of a snapshot: read once, keep as plain data.
#[derive(ClProperties, Debug)]
struct Limits {
    #[cl_property("CL_DEVICE_GLOBAL_MEM_SIZE")]
    memory: u64,
    #[cl_property("CL_DEVICE_WARP_SIZE_NV")]
    warp: Option<u32>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::all()?.into_iter().next().ok_or("no OpenCL device: install a driver")?;

    let gpu = Gpu(device.clone());
    println!("{} has {} compute units.\n", gpu.name()?, gpu.cores()?);
    println!("{}", gpu.properties());
    println!("Flattened:\n{}", gpu.properties().flattened());
    println!("{}", Card(&device).properties());
    println!("{:?}", Limits::query(&gpu)?);
    Ok(())
}
