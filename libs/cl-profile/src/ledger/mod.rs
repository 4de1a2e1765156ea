//! Turns records of commands into a [`Profile`](crate::Profile).
//!
//! This module is for those who write a profiler. `cl-runtime`'s `Profiler` and `clprobe trace` both
//! feed a [`Ledger`], so they judge timestamps and find habits in the same way. Tell the ledger when a
//! command is enqueued and when it has ended:
//!
//! ```
//! use cl_profile::ledger::{Bracket, Chosen, Ledger, Outcome, Process, Record, Stamps, Window};
//! use cl_profile::{CommandKind, Settings};
//!
//! let mut ledger = Ledger::new(Settings::default(), Process::default());
//! let device = ledger.add_device("My GPU");
//! let queue = ledger.add_queue(device);
//!
//! let row = ledger.row(queue, "", CommandKind::Kernel, "blur");
//! ledger.enqueued(row, 1, 0);
//! let record = Record {
//!     row,
//!     size: 4096,
//!     thread: 1,
//!     chosen: Chosen::Always,
//!     bracket: Bracket::default(),
//!     window: Window::OPEN,
//!     outcome: Outcome::Complete(Stamps { queued: 5_000, start: 6_000, end: 9_000 }),
//! };
//! ledger.ended(queue, &[record]);
//!
//! let profile = ledger.profile(10_000);
//! assert_eq!(profile.commands[0].device_time().as_micros(), 3);
//! ```
//!
//! For findings, also show each enqueue and wait to a [`HabitWatch`]. For an
//! [`Account`](crate::Account) of the wall time, call [`Ledger::keep_account`].
//!
//! An id, such as a [`RowId`], is an index into the ledger that gave it out. Another ledger's methods
//! may panic on it.

// Each module imports only from those above it.
mod record;

mod activities;
mod busy;
mod habits;
mod rate;
mod row;
mod spans;

mod clock;
mod compiling;
mod readback;

mod device;
mod watch;

mod state;

mod delays;
mod host;
mod timeline;
mod totals;

mod costs;

mod findings;

mod summary;

pub use self::device::DeviceFacts;
pub use self::findings::NameSite;
pub use self::habits::{Churned, Enqueue, Habit, Launches, Tallies, Upload};
pub use self::host::HostRowId;
pub use self::record::{Bracket, Chosen, HostCall, HostNs, Record, Window};
pub use self::record::{DeviceId, QueueId, RowId, SiteId};
pub use self::state::{Ledger, Process};
pub use self::watch::HabitWatch;
pub use crate::collect::{Outcome, Stamps};
