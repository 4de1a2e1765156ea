//! Where device time went.
//!
//! ```
//! use cl_runtime::{Buffer, Context, Device, Profiler, Queue, profile};
//!
//! let device = Device::best()?;
//! let context = Context::new(&device)?;
//! let queue = Queue::with_profiling(&context, &device)?;
//! let buffer = Buffer::<u32>::zeroed(&context, 1 << 16)?;
//!
//! let profiler = Profiler::new();
//! profiler.attach(&queue)?;
//! {
//!     let _scope = profile::scope("upload");
//!     queue.write(&buffer, vec![7; 1 << 16]).wait()?;
//! }
//! let profile = profiler.finish()?;
//! assert_eq!((&*profile.commands[0].scope, profile.commands[0].count), ("upload", 1));
//! print!("{profile}");
//! # Ok::<(), cl_runtime::Error>(())
//! ```
//!
//! A [`Profiler`] collects, a [`Profile`] is the result as plain data, and [`instruments`] measure
//! the iterations of a benchmark.

// Each module imports only from those above it.
mod collection;

pub mod instruments;

#[cfg(feature = "files")]
pub use cl_profile::Format;
pub use cl_profile::{Account, Activity, Failure, InFlight, Interrupted, Spent};
pub use cl_profile::{CommandKind, CommandStats, DeviceStats, HostStats, ProcessStats};
pub use cl_profile::{Evidence, Finding, FindingCode, Occupancy, Site, SiteCount};
pub use cl_profile::{LiveObjects, ProgramStats};
pub use cl_profile::{Profile, Settings, Span, TimeUnit, Timeline, Times, Variant};
pub use collection::{Profiler, Recording, Scope, ScopePath, scope, scoped};
