use cl_runtime::{Properties, Result, cl_properties, cl_property};

struct Gpu;

#[cl_properties]
impl Gpu {
    #[cl_property("CL_DEVICE_NAME")]
    fn name(&self) -> Result<String>;

    #[cl_property("CL_DEVICE_VENDOR")]
    pub fn vendor(&self, index: usize) -> Result<String>;

    #[cl_property("CL_DEVICE_PROFILE")]
    pub fn profile(&self);

    #[cl_property("CL_DEVICE_VERSION", name = other)]
    pub fn version(&self) -> Result<String>;

    #[cl_property("CL_DEVICE_VENDOR_ID")]
    #[cl_property("CL_DEVICE_ADDRESS_BITS")]
    pub fn number(&self) -> Result<u32>;
}

impl cl_runtime::InfoSource<cl_runtime::kind::Device> for Gpu {
    fn read_info(&self, _: u32, _: &mut [u8]) -> Result<usize, cl_runtime::Status> {
        Ok(0)
    }
}

fn main() {
    let _ = (Gpu.name(), Gpu.properties());
}
