use cl_runtime::{ClProperties, Device, InfoSource, Properties, cl_property};

#[derive(ClProperties)]
struct Arguments(#[cl_property("CL_KERNEL_NUM_ARGS")] u32);

#[derive(ClProperties)]
struct All {
    #[cl_property(flatten)]
    no_snapshot: u32,
    #[cl_property("CL_DEVICE_NAME", flatten)]
    with_key: Arguments,
    #[cl_property(flatten, raw)]
    with_raw: Arguments,
}

#[derive(InfoSource)]
#[cl_property(flatten)]
#[cl_property(flatten = String)]
#[cl_property(flatten = Arguments)]
struct Gpu(Device);

fn main() {
    let _ = |gpu: &Gpu| (All::query(gpu).map(|all| all.properties()), gpu.properties());
}
