use cl_runtime::{InfoSource, Properties, PropertyMap, Result, cl_properties, cl_property};

#[derive(InfoSource)]
struct Gpu(PropertyMap);

#[cl_properties]
impl Gpu {
    #[cl_property("CL_DEVICE_TYPE", rwa)]
    fn misspelt(&self) -> Result<u64>;

    #[cl_property("CL_DEVICE_VENDOR_ID", raw = true)]
    fn flag_with_value(&self) -> Result<u32>;

    #[cl_property("CL_DEVICE_ADDRESS_BITS", into = u64)]
    fn typed(&self) -> Result<u64>;

    #[cl_property("CL_DEVICE_MAX_SAMPLERS", with)]
    fn no_function(&self) -> Result<u64>;

    #[cl_property("CL_DEVICE_WARP_SIZE_NV", optional)]
    fn optional(&self) -> Result<u32>;

    #[cl_property("CL_DEVICE_NAME", no_map)]
    fn unlisted(&self) -> Result<String>;

    #[cl_property("CL_DEVICE_VENDOR", error = String)]
    fn with_error(&self) -> Result<String>;

    #[cl_property("answer", raw)]
    fn computed(&self) -> u32 {
        42
    }
}

struct Card(PropertyMap);

#[cl_properties(sorce = self.0)]
impl Card {
    #[cl_property("CL_DEVICE_NAME")]
    fn name(&self) -> Result<String, i32>;

    #[cl_property("CL_DEVICE_VENDOR")]
    fn vendor(&self) -> Result<String, i32>;
}

struct Board;

#[cl_properties(section = "Memory", no_map)]
impl Board {}

fn main() {
    let _ = |gpu: Gpu, card: Card| (gpu.typed(), gpu.properties(), card.name(), card.properties());
}
