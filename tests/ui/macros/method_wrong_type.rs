use cl_runtime::{Properties, Result, cl_properties, cl_property};

struct Gpu;

#[cl_properties]
impl Gpu {
    #[cl_property("CL_DEVICE_NAME")]
    fn name(&self) -> Result<String>;

    #[cl_property("CL_DEVICE_GLOBAL_MEM_SIZE")]
    pub fn memory(&self) -> Result<u32>;
}

impl cl_runtime::InfoSource<cl_runtime::kind::Device> for Gpu {
    fn read_info(&self, _: u32, _: &mut [u8]) -> Result<usize, cl_runtime::Status> {
        Ok(0)
    }
}

fn main() {
    let _ = (Gpu.name(), Gpu.properties());
}
