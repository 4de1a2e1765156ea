use cl_runtime::{ClProperties, Device, Properties};

#[derive(ClProperties)]
#[cl_property("CL_DEVICE_PROFILE")]
pub struct Limits {
    #[cl_property("CL_DEVICE_NAME")]
    pub name: String,
    #[cl_property("CL_DEVICE_VENDOR", name = maker)]
    pub vendor: String,
    #[cl_property("CL_DEVICE_VENDOR_ID")]
    #[cl_property("CL_DEVICE_ADDRESS_BITS")]
    pub number: u32,
}

fn main() {
    let _ = |device: &Device| Limits::query(device).map(|limits| limits.properties());
}
