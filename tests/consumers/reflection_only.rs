//! All three forms and the derived source, on a renamed dependency without its default features.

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

#[derive(InfoSource)]
#[cl_source(crate = reflect)]
struct Card(Tiny);

#[cl_property("CL_DEVICE_NAME", crate = reflect)]
#[derive(InfoSource)]
struct Below<S>(S);

#[derive(InfoSource)]
#[cl_property("CL_DEVICE_NAME", crate = reflect)]
struct Above<S>(S);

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
    assert_eq!(Below(Tiny.properties()).name()?, Above(Card(Tiny)).name()?);
    print!("{}{}{}", Tiny.properties(), Card(Tiny).properties(), snapshot.properties());
    Ok(())
}
