//! Turns records of commands into a profile.

// Each module imports only from those above it.
mod record;

mod activities;
mod busy;
mod habits;
mod rate;
mod row;

mod clock;

mod device;

mod state;

mod costs;
mod host;

mod findings;

mod summary;

pub use self::device::DeviceFacts;
pub use self::findings::NameSite;
pub use self::habits::{Churned, Enqueue, Habit, HabitWatch, Tallies};
pub use self::host::HostRowId;
pub use self::record::{Bracket, Chosen, HostCall, HostNs, Record, Window};
pub use self::record::{DeviceId, QueueId, RowId, SiteId};
pub use self::state::{Ledger, Process};
pub use crate::collect::{Outcome, Stamps};
