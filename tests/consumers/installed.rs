//! Reads a real device through an installed copy of the library.

use cl_runtime::{ClProperties, Device};

#[derive(ClProperties)]
struct Identity {
    #[cl_property("CL_DEVICE_NAME")]
    name: String,
}

fn main() -> cl_runtime::Result<()> {
    println!("{}", Identity::query(&Device::all()?[0])?.name);
    Ok(())
}
