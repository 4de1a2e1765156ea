use cl_runtime::{ClProperties, cl_properties, cl_property};

#[cl_property("CL_DEVICE_NAME")]
const NAME: &str = "";

#[cl_properties]
struct Gpu;

#[derive(ClProperties)]
enum Limits {}

fn main() {}
