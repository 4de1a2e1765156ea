//! The rows of a profile's tables.

use std::time::Duration;

use super::account::Account;
#[cfg(feature = "serde")]
use super::nanoseconds;
use super::site::SiteCount;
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
    /// How many commands were enqueued. The count is exact even with sampling.
    pub count: u64,
    /// How long the timed commands ran: END minus START.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub times: Times,
    /// How many launches sampling did not time, or had to wait for the driver's compiler.
    #[cfg_attr(feature = "serde", serde(default))]
    pub skipped: u64,
    /// An estimate of how long the skipped launches ran.
    #[cfg_attr(feature = "serde", serde(default, rename = "skipped_ns", with = "nanoseconds"))]
    pub skipped_time: Duration,
    /// How many commands ended with an error status.
    #[cfg_attr(feature = "serde", serde(default))]
    pub failed: u64,
    /// How many commands had not ended when the profile was taken.
    #[cfg_attr(feature = "serde", serde(default))]
    pub unfinished: u64,
    /// The bytes that all the commands moved, filled or mapped.
    #[cfg_attr(feature = "serde", serde(default))]
    pub bytes: u64,
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) timed_bytes: u64,
    /// How many commands have a usable time from QUEUED to START. `wait_time` is the sum of those
    /// times.
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) waited: u64,
    #[cfg_attr(feature = "serde", serde(default, rename = "wait_ns", with = "nanoseconds"))]
    pub(crate) wait_time: Duration,
    /// The places in the program that enqueued the commands, the most frequent first. Only `clprobe
    /// trace` records sites. The counts add up to `count`, unless a site is unknown or there were
    /// more than 100.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub sites: Vec<SiteCount>,
    /// The figures of each variant. Unless the list is empty, they add up to the row's.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub(crate) variants: Vec<VariantStats>,
    /// The variant's name, in a profile that has a row for each variant.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) variant_label: Option<String>,
}

impl CommandStats {
    /// How long all the row's commands ran. It is an estimate if any was
    /// [`skipped`](Self::skipped).
    pub fn device_time(&self) -> Duration {
        self.times.total.saturating_add(self.skipped_time)
    }

    /// How many commands completed without usable timestamps. One of the profile's warnings gives
    /// the cause.
    pub fn untimed(&self) -> u64 {
        let others = [self.times.timed, self.skipped, self.failed, self.unfinished];
        others.into_iter().fold(self.count, u64::saturating_sub)
    }

    /// The average running time of the commands that were timed or skipped. `None` if none was
    /// timed.
    pub fn mean(&self) -> Option<Duration> {
        let count = self.times.timed.saturating_add(self.skipped);
        average(self.device_time(), count).filter(|_| self.times.timed > 0)
    }

    /// The average time that a command waited to start: START minus QUEUED.
    pub fn mean_wait(&self) -> Option<Duration> {
        average(self.wait_time, self.waited)
    }

    /// Bytes per second, for transfers and fills. Maps and unmaps give `None`, since they may move
    /// nothing.
    pub fn bandwidth(&self) -> Option<f64> {
        let moves =
            self.timed_bytes > 0 && !matches!(self.kind, CommandKind::Map | CommandKind::Unmap);
        let seconds = self.times.total.as_secs_f64();
        (moves && seconds > 0.0).then(|| self.timed_bytes as f64 / seconds)
    }

    /// Call this after adding to the sites of the row or of its variants.
    pub(crate) fn tidy_sites(&mut self) {
        SiteCount::tidy(&mut self.sites);
        self.variants.iter_mut().for_each(|variant| SiteCount::tidy(&mut variant.sites));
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
    /// How often the scope was entered or the function was called. The count is exact even if only
    /// some calls were timed.
    #[cfg_attr(feature = "serde", serde(default))]
    pub count: u64,
    /// The wall times of the calls that were timed.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub times: Times,
    /// An estimate of the time in the calls that were not timed.
    #[cfg_attr(feature = "serde", serde(default, rename = "skipped_ns", with = "nanoseconds"))]
    pub(crate) skipped_time: Duration,
}

impl HostStats {
    /// The total time in this scope or function. It is an estimate if not every call was timed.
    pub fn host_time(&self) -> Duration {
        self.times.total.saturating_add(self.skipped_time)
    }
}

/// One process's use of one device, from the first timed command's start to the last one's end.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct DeviceStats {
    /// The device's name, as in [`CommandStats::device`].
    pub name: String,
    /// The process's name, as in [`ProcessStats::name`].
    pub process: String,
    /// The time in which at least one command ran.
    #[cfg_attr(feature = "serde", serde(rename = "busy_ns", with = "nanoseconds"))]
    pub busy: Duration,
    /// The time in which no command ran.
    #[cfg_attr(feature = "serde", serde(rename = "idle_ns", with = "nanoseconds"))]
    pub idle: Duration,
    /// Whether `busy` and `idle` are estimates. They are with sampling, and if a command was
    /// collected tens of thousands of commands after others that it overlaps.
    pub is_estimate: bool,
}

/// One process of a profile.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ProcessStats {
    /// The program's name and ids, such as `solver (rank 3, pid 4711)`.
    pub name: String,
    /// The process's MPI rank, if `clprobe trace` saw one.
    pub rank: Option<u32>,
    /// How many commands the process enqueued.
    pub count: u64,
    /// How long those commands ran in total.
    #[cfg_attr(feature = "serde", serde(rename = "device_ns", with = "nanoseconds"))]
    pub device_time: Duration,
    /// Whether `device_time` is an estimate from sampling.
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

            /// The row as it would be with only this variant's commands.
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")] sites: Vec<SiteCount>,
}

impl CommandStats {
    /// Each variant, with the row as it would be for that variant's commands alone. Markers, other
    /// bindings' events and rows of a file without `variants` have none.
    pub fn variants(&self) -> impl ExactSizeIterator<Item = (&Variant, CommandStats)> {
        self.variants.iter().map(|stats| (&stats.variant, stats.as_row(self)))
    }
}
