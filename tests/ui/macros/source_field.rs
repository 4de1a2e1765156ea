use cl_runtime::{InfoSource, PropertyMap, cl_property};

#[derive(InfoSource)]
#[cl_property("CL_DEVICE_NAME")]
struct Unmarked {
    label: String,
    device: PropertyMap,
}

#[derive(InfoSource)]
struct Twice(#[cl_source] PropertyMap, #[cl_source] PropertyMap);

#[derive(InfoSource)]
struct Empty;

#[derive(InfoSource)]
enum Either {
    Saved(PropertyMap),
}

#[derive(InfoSource)]
#[cl_source]
struct OnTheStruct(PropertyMap);

#[derive(InfoSource)]
struct WithOption(#[cl_source(device)] PropertyMap);

fn main() {
    let _ = |gpu: Unmarked| gpu.name();
}
