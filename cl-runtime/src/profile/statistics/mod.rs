//! A profile as plain data.

mod merge;
mod rows;
mod timeline;
mod times;

use std::cmp::Reverse;
use std::time::Duration;

pub use self::rows::{CommandStats, DeviceStats, HostStats, ProcessStats};
pub(super) use self::timeline::{Entry, Label, Track};
pub use self::timeline::{Span, Timeline};
pub(super) use self::times::Distribution;
pub use self::times::Times;
use super::TimeUnit;

/// Where the time went. `Display` gives the table for a terminal.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Profile {
    #[cfg(feature = "serde")]
    format: crate::file_format::Format,
    /// A row for each name, kind, scope and device, the most device time first.
    pub commands: Vec<CommandStats>,
    /// Sentences about what was not timed, estimated or left out.
    #[cfg_attr(feature = "serde", serde(default))]
    pub warnings: Vec<String>,
    /// The host's time in scopes and, under `clprobe trace`, in builds and blocking calls.
    #[cfg_attr(feature = "serde", serde(default))]
    pub host: Vec<HostStats>,
    /// How busy each process kept each device.
    #[cfg_attr(feature = "serde", serde(default))]
    pub devices: Vec<DeviceStats>,
    /// The processes that were profiled.
    #[cfg_attr(feature = "serde", serde(default))]
    pub processes: Vec<ProcessStats>,
    /// The unit of the text forms. Without one, the table fits each time, and files use nanoseconds.
    #[cfg_attr(feature = "serde", serde(default))]
    pub unit: Option<TimeUnit>,
    /// Each command and scope on the host's clock, up to a cap.
    #[cfg_attr(feature = "serde", serde(default))]
    pub timeline: Timeline,
}

impl Profile {
    /// The device time of all commands. Overlapping ones add up; [`DeviceStats::busy`] counts them once.
    pub fn device_time(&self) -> Duration {
        let each = self.commands.iter().map(CommandStats::device_time);
        each.fold(Duration::ZERO, Duration::saturating_add)
    }

    /// A row's part of [`device_time`](Self::device_time), from 0 to 1. `None` if none of it was timed.
    pub fn share(&self, row: &CommandStats) -> Option<f64> {
        row.share_of(self.device_time())
    }

    pub(super) fn sort(&mut self) {
        self.commands.sort_by_key(|row| Reverse((row.device_time(), row.count)));
        self.host.sort_by_key(|row| Reverse(row.times.total));
        self.processes.sort_by_key(|process| process.rank);
    }
}

/// Saves a `Duration` as whole nanoseconds.
#[cfg(feature = "serde")]
mod nanoseconds {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(time.as_nanos().try_into().unwrap_or(u64::MAX))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
        u64::deserialize(deserializer).map(Duration::from_nanos)
    }
}
