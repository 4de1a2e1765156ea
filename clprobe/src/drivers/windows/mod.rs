//! Where Khronos's loader looks on Windows.

mod adapters;
mod elevation;
mod package;
mod vendors_key;

pub use self::elevation::is_elevated;
use super::{Listed, Registration, Skipped, Source};

/// In the loader's order.
pub fn registrations() -> Vec<Registration> {
    let mut all = adapters::registrations();
    all.extend(package::registration());
    all.extend(vendors_key::registrations());
    all
}

fn registration(source: Source, library: String, skipped: Option<Skipped>) -> Registration {
    Registration { driver: Listed { source, library: Ok(library) }, skipped }
}

/// The text before the first NUL.
fn text(wide: &[u16]) -> String {
    String::from_utf16_lossy(wide.split(|unit| *unit == 0).next().unwrap_or_default())
}
