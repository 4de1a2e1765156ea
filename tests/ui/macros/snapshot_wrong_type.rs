use cl_runtime::{ClProperties, Device, Properties};

#[derive(ClProperties)]
pub struct Limits {
    #[cl_property("CL_DEVICE_NAME")]
    pub name: String,
    #[cl_property("CL_DEVICE_GLOBAL_MEM_SIZE")]
    pub memory: Option<u32>,
}

fn main() {
    let _ = |device: &Device| Limits::query(device).map(|limits| limits.properties());
}
