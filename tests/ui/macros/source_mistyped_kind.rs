use cl_runtime::{Device, InfoSource, cl_property};

#[derive(InfoSource)]
#[cl_property("CL_DEVICE_NAME")]
struct Rig(#[cl_source(kind = Devise)] Device);

fn main() {}
