//! A profile as plain data.

// Each module imports only from those above it.
pub(crate) mod nanoseconds;
mod site;
mod times;
mod variant;

mod account;
mod finding;
mod rows;
mod timeline;

mod lists;
mod truncation;

mod profile;

mod merge;

pub use self::account::{Account, Activity, InFlight, Interrupted, Spent};
pub(crate) use self::finding::SavedWords;
pub use self::finding::{Evidence, Finding, FindingCode, Occupancy};
pub use self::lists::{Failure, LiveObjects, ProgramStats};
pub use self::profile::Profile;
pub use self::rows::{CommandStats, DeviceStats, HostStats, ProcessStats};
pub(crate) use self::rows::{OTHER, VariantStats};
pub use self::site::{Site, SiteCount};
pub(crate) use self::timeline::{Entry, Gap, Label, Track};
pub use self::timeline::{Span, Timeline};
pub(crate) use self::times::Distribution;
pub use self::times::Times;
pub(crate) use self::variant::MAX_VARIANTS;
pub use self::variant::Variant;
