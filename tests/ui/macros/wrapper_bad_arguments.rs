use cl_runtime::{Properties, cl_property};

#[cl_property("CL_DEVICE_NAME")]
#[cl_property()]
#[cl_property("cl_khr_fp64")]
#[cl_property(42)]
#[cl_property("CL_DEVICE_VENDOR", rename = maker)]
#[cl_property("CL_DEVICE_VENDOR", name = a, name = b)]
#[cl_property("CL_DEVICE_VENDOR", "CL_DEVICE_PROFILE")]
struct Gpu;

impl cl_runtime::InfoSource<cl_runtime::kind::Device> for Gpu {
    fn read_info(&self, _: u32, _: &mut [u8]) -> Result<usize, cl_runtime::Status> {
        Ok(0)
    }
}

fn main() {
    let _ = (Gpu.name(), Gpu.properties());
}
