//! All three forms and a query of its own, in a crate that depends on the binding alone.

#![deny(warnings)]

use binding::reflect::{InfoSource, Result, Status, kind};
use binding::{ClProperties, Properties};

binding::cl_query!(CL_DEVICE_NICKNAME_ACME: kind::Device = 0x4F00, String, needs "1.0");

#[binding::cl_property("CL_DEVICE_NAME", crate = binding::reflect)]
#[binding::cl_property(self::CL_DEVICE_NICKNAME_ACME)]
struct Gpu;

struct Card;

#[binding::cl_properties(crate = binding::reflect)]
impl Card {
    #[binding::cl_property("CL_DEVICE_VENDOR")]
    fn vendor(&self) -> Result<String>;
}

#[derive(ClProperties)]
#[cl_property(crate = binding::reflect)]
struct Snapshot {
    #[cl_property("CL_DEVICE_PROFILE")]
    profile: String,
}

impl InfoSource<kind::Device> for Gpu {
    fn read_info(&self, _: u32, out: &mut [u8]) -> Result<usize, Status> {
        binding::tiny(out)
    }
}

impl InfoSource<kind::Device> for Card {
    fn read_info(&self, _: u32, out: &mut [u8]) -> Result<usize, Status> {
        binding::tiny(out)
    }
}

fn main() -> Result<()> {
    println!("{}{}{}", Gpu.properties(), Card.properties(), Snapshot::query(&Gpu)?.profile);
    Ok(())
}
