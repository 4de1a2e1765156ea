//! All three forms, on a renamed dependency without its default features.

#![forbid(unsafe_code)]
#![deny(warnings)]

use reflect::{ClProperties, InfoSource, Properties, Result, Status, cl_properties, cl_property, kind};

#[cl_property("CL_DEVICE_NAME", crate = reflect)]
struct Tiny;

impl InfoSource<kind::Device> for Tiny {
    fn read_info(&self, _: u32, out: &mut [u8]) -> Result<usize, Status> {
        out.get_mut(..5).ok_or(Status::new(-30))?.copy_from_slice(b"Tiny\0");
        Ok(5)
    }
}

struct Card(Tiny);

impl InfoSource<kind::Device> for Card {
    fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, Status> {
        self.0.read_info(id, out)
    }
}

#[cl_properties(crate = reflect)]
impl Card {
    #[cl_property("CL_DEVICE_VENDOR")]
    fn vendor(&self) -> Result<String>;

    #[cl_property("letters")]
    fn letters(&self) -> Result<usize> {
        Ok(self.vendor()?.len())
    }
}

#[derive(ClProperties)]
#[cl_property(crate = reflect)]
struct Snapshot {
    #[cl_property("CL_DEVICE_PROFILE")]
    profile: String,
}

fn main() -> Result<()> {
    let snapshot = Snapshot::query(&Tiny)?;
    print!("{}{}{}", Tiny.properties(), Card(Tiny).properties(), snapshot.properties());
    Ok(())
}
