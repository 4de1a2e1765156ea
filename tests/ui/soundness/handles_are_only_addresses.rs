use cl_runtime::{Device, Platform};

fn main() {
    let _ = |device: &Device| -> Platform { device.platform_handle().unwrap() };
}
