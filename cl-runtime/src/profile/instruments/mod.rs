//! Measuring the iterations of a benchmark.
//!
//! ```
//! use cl_runtime::profile::TimeUnit;
//! use cl_runtime::profile::instruments::{DeviceTimer, Reading, Runner, WallClock};
//! use cl_runtime::{Buffer, Context, Device, Queue};
//!
//! let device = Device::best()?;
//! let context = Context::new(&device)?;
//! let queue = Queue::with_profiling(&context, &device)?;
//! let buffer = Buffer::<u32>::zeroed(&context, 1 << 16)?;
//!
//! let reading = Reading::Durations(TimeUnit::Microseconds);
//! let results = Runner::new()
//!     .instrument(DeviceTimer::new([&queue], reading))
//!     .instrument(WallClock::new(reading))
//!     .iterations(5)
//!     .run(|| queue.fill(&buffer, 7).wait())?;
//! print!("{results}");
//! # Ok::<(), cl_runtime::Error>(())
//! ```

mod device_timer;
mod memory;
mod reading;
mod runner;
mod scheduler_timer;
mod wall_clock;

use std::borrow::Cow;

pub use self::device_timer::DeviceTimer;
pub use self::memory::BufferMemory;
pub use self::reading::Reading;
pub use self::runner::{Results, Runner, Summary};
pub use self::scheduler_timer::SchedulerTimer;
pub use self::wall_clock::WallClock;
use crate::error::Result;

/// Measures each iteration of a test. A [`Runner`] calls the methods in the order that they have here.
pub trait Instrument {
    /// The name under which its measurements are listed.
    fn id(&self) -> &str;

    /// Called once, after the warm-up.
    fn test_start(&mut self) -> Result<()> {
        Ok(())
    }

    /// Called before each iteration.
    fn start(&mut self) -> Result<()>;

    /// Called after each iteration, also if it failed.
    fn stop(&mut self) -> Result<()>;

    /// What it measured in the last iteration.
    fn measurements(&self) -> Vec<Measurement>;

    /// Called once, after the last iteration or a failure.
    fn test_stop(&mut self) -> Result<()> {
        Ok(())
    }
}

/// One number that an [`Instrument`] measured.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measurement {
    /// What was measured. Iterations are summarised by this.
    pub name: String,
    /// The number.
    pub value: f64,
    /// Such as `ms` or `bytes`.
    pub unit: Cow<'static, str>,
}

impl Measurement {
    /// A measurement of `value` in `unit`.
    pub fn new(name: impl Into<String>, value: f64, unit: impl Into<Cow<'static, str>>) -> Self {
        Self { name: name.into(), value, unit: unit.into() }
    }
}
