use cl_runtime::{ClProperties, Device, Properties};

#[derive(ClProperties)]
struct Wrong {
    #[cl_property("CL_DEVICE_TYPE", raw)]
    wrong_c_type: u32,
    #[cl_property("CL_DEVICE_GLOBAL_MEM_SIZE", into)]
    no_from: u32,
    #[cl_property("CL_DEVICE_NAME", source = self.0)]
    with_source: String,
    #[cl_property("CL_DEVICE_SPIRV_EXTENSIONS", raw)]
    no_c_type: Vec<String>,
}

#[derive(ClProperties)]
struct OneWay {
    #[cl_property("CL_DEVICE_MAX_COMPUTE_UNITS", into)]
    cores: f64,
}

fn main() {
    let _ = |device: &Device| Wrong::query(device).map(|wrong| wrong.properties());
    let _ = |device: &Device| OneWay::query(device).map(|one_way| one_way.properties());
}
