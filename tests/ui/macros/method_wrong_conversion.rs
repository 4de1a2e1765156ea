use cl_runtime::{InfoSource, Properties, PropertyMap, Result, cl_properties, cl_property};

#[derive(InfoSource)]
struct Gpu(PropertyMap);

struct Bytes;

fn from_narrow(_: u32) -> Bytes {
    Bytes
}

#[cl_properties]
impl Gpu {
    #[cl_property("CL_DEVICE_TYPE", raw)]
    fn wrong_c_type(&self) -> Result<u32>;

    #[cl_property("CL_DEVICE_LOCAL_MEM_SIZE", into)]
    fn no_from(&self) -> Result<Option<Bytes>>;

    #[cl_property("CL_DEVICE_OPENCL_C_FEATURES", into)]
    fn no_from_for_items(&self) -> Result<Vec<Bytes>>;

    #[cl_property("CL_DEVICE_GLOBAL_MEM_SIZE", with = from_narrow)]
    fn wrong_function(&self) -> Result<Bytes>;

    #[cl_property("CL_DEVICE_MAX_WORK_ITEM_SIZES", with = from_narrow)]
    fn wrong_function_for_items(&self) -> Result<Vec<Bytes>>;

    #[cl_property("CL_DEVICE_SPIRV_EXTENSIONS", raw)]
    fn no_c_type(&self) -> Result<Vec<String>>;

    #[cl_property("CL_DEVICE_NAME")]
    fn wrong_error(&self) -> Result<String, Bytes>;
}

fn main() {
    let _ = |gpu: Gpu| (gpu.no_from(), gpu.properties());
}
