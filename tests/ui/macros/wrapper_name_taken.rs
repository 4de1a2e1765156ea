use cl_runtime::{Properties, cl_property};

#[cl_property("CL_DEVICE_NAME")]
#[cl_property("CL_DEVICE_VENDOR", name = name)]
struct Gpu;

impl cl_runtime::InfoSource<cl_runtime::kind::Device> for Gpu {
    fn read_info(&self, _: u32, _: &mut [u8]) -> Result<usize, cl_runtime::Status> {
        Ok(0)
    }
}

fn main() {
    let _ = (Gpu.name(), Gpu.properties());
}
