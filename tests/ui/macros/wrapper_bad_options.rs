use cl_runtime::{InfoSource, Properties, PropertyMap, cl_property};

#[derive(InfoSource)]
#[cl_property(raw, "CL_DEVICE_TYPE")]
#[cl_property("CL_DEVICE_LOCAL_MEM_SIZE", into)]
#[cl_property("CL_DEVICE_NAME", map_err = drop)]
#[cl_property("CL_DEVICE_GLOBAL_MEM_SIZE", into = u32)]
#[cl_property("CL_DEVICE_SPIRV_EXTENSIONS", raw)]
#[cl_property(vis = pub)]
#[cl_property(no_map)]
struct Gpu(PropertyMap);

#[cl_property("CL_DEVICE_NAME", source = self.0)]
struct Label(String);

fn main() {
    let _ = |gpu: Gpu, label: Label| (gpu.properties(), label.name(), label.properties());
}
