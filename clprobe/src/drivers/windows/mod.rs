//! Where Khronos's loader looks on Windows.

// Each module imports only from those above it.
mod elevation;
mod wide;

mod adapters;
mod package;
mod vendors_key;

pub use self::elevation::is_elevated;
use super::registration::Registration;

/// In the loader's order.
pub fn registrations() -> Vec<Registration> {
    let mut all = adapters::registrations();
    all.extend(package::registration());
    all.extend(vendors_key::registrations());
    all
}
