//! A profile as plain data.

mod merge;
mod rows;
mod timeline;
mod times;
mod variant;

use std::cmp::Reverse;
use std::time::Duration;

pub use self::rows::{CommandStats, DeviceStats, HostStats, ProcessStats};
pub(super) use self::timeline::{Entry, Label, Track};
pub use self::timeline::{Span, Timeline};
pub(super) use self::times::Distribution;
pub use self::times::Times;
pub use self::variant::Variant;
pub(super) use self::variant::{MAX_VARIANTS, VariantStats};
use super::TimeUnit;

/// Where the time went. `Display` gives the table for a terminal.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Profile {
    #[cfg(feature = "serde")]
    pub(super) format: crate::file_format::Format,
    /// A row for each name, kind, scope and device, the most device time first.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "possible_rows"))]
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
        for row in &mut self.commands {
            row.variants.sort_by_key(|it| {
                Reverse((it.times.total.saturating_add(it.skipped_time), it.count))
            });
        }
        self.host.sort_by_key(|row| Reverse(row.times.total));
        self.processes.sort_by_key(|process| process.rank);
    }
}

#[cfg(feature = "serde")]
fn possible_rows<'de, D: serde::Deserializer<'de>>(file: D) -> Result<Vec<CommandStats>, D::Error> {
    let rows: Vec<CommandStats> = serde::Deserialize::deserialize(file)?;
    for row in &rows {
        let variants = row.variants.iter().map(|it| (it.times.timed, it.count));
        if let Some((timed, count)) =
            variants.chain([(row.times.timed, row.count)]).find(|it| it.0 > it.1)
        {
            let name = &row.name;
            return Err(serde::de::Error::custom(format_args!(
                "`timed` is above `count` for {name}: {timed} of {count}"
            )));
        }
    }
    Ok(rows)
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
