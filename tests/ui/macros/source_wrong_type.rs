use cl_runtime::{InfoSource, cl_property};

#[derive(InfoSource)]
#[cl_property("CL_DEVICE_NAME")]
struct Gpu(String);

fn main() {}
