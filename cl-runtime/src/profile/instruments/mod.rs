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

// Each module imports only from those above it.
mod instrument;

mod memory;
mod reading;
mod runner;

mod device_timer;
mod scheduler_timer;
mod wall_clock;

pub use self::device_timer::DeviceTimer;
pub use self::instrument::{Instrument, Measurement};
pub use self::memory::BufferMemory;
pub use self::reading::Reading;
pub use self::runner::{Results, Runner, Summary};
pub use self::scheduler_timer::SchedulerTimer;
pub use self::wall_clock::WallClock;
