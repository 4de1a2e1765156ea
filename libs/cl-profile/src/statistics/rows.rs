//! The rows of a profile's tables.

use std::time::Duration;

use super::account::Account;
#[cfg(feature = "serde")]
use super::nanoseconds;
use super::times::{Times, average};
use super::variant::Variant;
use crate::CommandKind;

/// The name of the row, or list entry, that counts everything past a limit.
pub(crate) const OTHER: &str = "(other)";

/// The commands of one name and kind, in one scope, on one device.
///
/// Each command is either timed, skipped, failed, unfinished or [without usable
/// timestamps](Self::untimed).
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct CommandStats {
    /// The kernel's name, or a name such as `read buffer`.
    pub name: String,
    /// What the commands do.
    pub kind: CommandKind,
    /// A path such as `solve/step`. It is empty outside any scope.
    pub scope: String,
    /// The device's name. The second device of a name ends in `#2`.
    pub device: String,
    /// How many were enqueued. Sampling leaves this exact.
    pub count: u64,
    /// How long those that were timed ran: END minus START.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub times: Times,
    /// How many sampling passed over.
    #[cfg_attr(feature = "serde", serde(default))]
    pub skipped: u64,
    /// An estimate of how long those ran.
    #[cfg_attr(feature = "serde", serde(default, rename = "skipped_ns", with = "nanoseconds"))]
    pub skipped_time: Duration,
    /// How many failed.
    #[cfg_attr(feature = "serde", serde(default))]
    pub failed: u64,
    /// How many had not ended when the profile was taken.
    #[cfg_attr(feature = "serde", serde(default))]
    pub unfinished: u64,
    /// The bytes that all of them cover.
    #[cfg_attr(feature = "serde", serde(default))]
    pub bytes: u64,
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) timed_bytes: u64,
    /// How many have a usable time from QUEUED to START, and the sum of those times.
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) waited: u64,
    #[cfg_attr(feature = "serde", serde(default, rename = "wait_ns", with = "nanoseconds"))]
    pub(crate) wait_time: Duration,
    /// They add up to the row, unless there are none.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub(crate) variants: Vec<VariantStats>,
    /// Set in a profile that shows a row for each variant.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) variant_label: Option<String>,
}

impl CommandStats {
    /// How long all of them ran. It is an estimate if any was [`skipped`](Self::skipped).
    pub fn device_time(&self) -> Duration {
        self.times.total.saturating_add(self.skipped_time)
    }

    /// How many completed without usable timestamps. A warning gives the cause.
    pub fn untimed(&self) -> u64 {
        let others = [self.times.timed, self.skipped, self.failed, self.unfinished];
        others.into_iter().fold(self.count, u64::saturating_sub)
    }

    /// The average time that one ran, of all whose time is known or estimated.
    pub fn mean(&self) -> Option<Duration> {
        let count = self.times.timed.saturating_add(self.skipped);
        average(self.device_time(), count).filter(|_| self.times.timed > 0)
    }

    /// The average time that one waited to start: START minus QUEUED.
    pub fn mean_wait(&self) -> Option<Duration> {
        average(self.wait_time, self.waited)
    }

    /// Bytes a second, for transfers and fills. A map may move nothing, so it has none.
    pub fn bandwidth(&self) -> Option<f64> {
        let moves =
            self.timed_bytes > 0 && !matches!(self.kind, CommandKind::Map | CommandKind::Unmap);
        let seconds = self.times.total.as_secs_f64();
        (moves && seconds > 0.0).then(|| self.timed_bytes as f64 / seconds)
    }

    pub(crate) fn share_of(&self, whole: Duration) -> Option<f64> {
        (self.times.timed > 0 && !whole.is_zero())
            .then(|| self.device_time().div_duration_f64(whole))
    }
}

/// The host's time in one scope, or in one OpenCL function.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct HostStats {
    /// The scope's path or the function's name.
    pub name: String,
    /// How many visits there were. It is exact, also where only some were timed.
    #[cfg_attr(feature = "serde", serde(default))]
    pub count: u64,
    /// The wall time of each that was timed.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub times: Times,
    /// An estimate for the others.
    #[cfg_attr(feature = "serde", serde(default, rename = "skipped_ns", with = "nanoseconds"))]
    pub(crate) skipped_time: Duration,
}

impl HostStats {
    /// The time of all visits. It is an estimate if not all were timed.
    pub fn host_time(&self) -> Duration {
        self.times.total.saturating_add(self.skipped_time)
    }
}

/// One process's use of one device, from the first timed command's start to the last one's end.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct DeviceStats {
    /// As in [`CommandStats::device`].
    pub name: String,
    /// As in [`ProcessStats::name`].
    pub process: String,
    /// The time in which at least one command ran.
    #[cfg_attr(feature = "serde", serde(rename = "busy_ns", with = "nanoseconds"))]
    pub busy: Duration,
    /// The rest.
    #[cfg_attr(feature = "serde", serde(rename = "idle_ns", with = "nanoseconds"))]
    pub idle: Duration,
    /// Set under sampling, and if a command was collected tens of thousands of commands after others
    /// that it overlaps.
    pub is_estimate: bool,
}

/// One process of a profile.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ProcessStats {
    /// Such as `solver (rank 3, pid 4711)`.
    pub name: String,
    /// Its MPI rank, if `clprobe trace` ran it under one.
    pub rank: Option<u32>,
    /// How many commands it enqueued.
    pub count: u64,
    /// How long they ran.
    #[cfg_attr(feature = "serde", serde(rename = "device_ns", with = "nanoseconds"))]
    pub device_time: Duration,
    /// Whether that is an estimate from sampling.
    pub is_estimate: bool,
    /// Where the process's wall time and memory went. Only `clprobe trace` keeps an account.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub account: Option<Account>,
}

macro_rules! variant_stats {
    ($($(#[$serde:meta])? $field:ident: $type:ty,)*) => {
        /// A row's figures, for one variant.
        #[derive(Clone, Debug, PartialEq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub(crate) struct VariantStats {
            #[cfg_attr(feature = "serde", serde(flatten))]
            pub variant: Variant,
            $($(#[cfg_attr(feature = "serde", $serde)])? pub $field: $type,)*
        }

        impl VariantStats {
            pub fn new(variant: Variant, row: &CommandStats) -> Self {
                Self { variant, $($field: Clone::clone(&row.$field),)* }
            }

            /// The row, if it had had only these commands.
            pub(super) fn as_row(&self, row: &CommandStats) -> CommandStats {
                CommandStats {
                    name: row.name.clone(),
                    kind: row.kind,
                    scope: row.scope.clone(),
                    device: row.device.clone(),
                    $($field: Clone::clone(&self.$field),)*
                    variants: Vec::new(),
                    variant_label: None,
                }
            }
        }
    };
}

variant_stats! {
    count: u64,
    #[serde(flatten)] times: Times,
    #[serde(default)] skipped: u64,
    #[serde(default, rename = "skipped_ns", with = "nanoseconds")] skipped_time: Duration,
    #[serde(default)] failed: u64,
    #[serde(default)] unfinished: u64,
    #[serde(default)] bytes: u64,
    #[serde(default)] timed_bytes: u64,
    #[serde(default)] waited: u64,
    #[serde(default, rename = "wait_ns", with = "nanoseconds")] wait_time: Duration,
}

impl CommandStats {
    /// Each variant, with the row as it would be for those commands alone. There are none for
    /// markers, for other bindings' events, and in a file from before variants.
    pub fn variants(&self) -> impl ExactSizeIterator<Item = (&Variant, CommandStats)> {
        self.variants.iter().map(|stats| (&stats.variant, stats.as_row(self)))
    }
}
