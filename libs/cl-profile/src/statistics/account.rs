//! What `clprobe trace` knows of one process beside its commands.

use std::time::Duration;

#[cfg(feature = "serde")]
use super::nanoseconds;
use super::site::Site;

/// A process's time and memory, and how it ended.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Account {
    /// From its start to its end, or the part of that in the window.
    #[cfg_attr(feature = "serde", serde(rename = "wall_ns", with = "nanoseconds"))]
    pub wall: Duration,
    /// They add up to `wall`. There are none if a device's clock cannot be trusted.
    pub time: Vec<Spent>,
    /// Whether some of those are estimates.
    pub is_estimate: bool,
    /// The most memory that its objects held at once.
    pub peak_bytes: u64,
    /// When `wall` began, on the clock of the time of day.
    pub start_unix_ns: i64,
    /// Nanoseconds from then, and the most bytes that it held between that moment and the next.
    pub memory: Vec<(u64, u64)>,
    /// The calls that its threads were in at its end.
    pub interrupted: Vec<Interrupted>,
}

impl Account {
    /// The part of [`wall`](Self::wall) that went to `activity`. `None` if [`time`](Self::time) is empty.
    pub fn time_on(&self, activity: Activity) -> Option<Duration> {
        Some(self.time.iter().find(|spent| spent.on == activity)?.total)
    }
}

/// A part of the wall time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Spent {
    /// What went on.
    pub on: Activity,
    /// For how long.
    #[cfg_attr(feature = "serde", serde(rename = "total_ns", with = "nanoseconds"))]
    pub total: Duration,
}

/// A moment counts as the first of these that holds. So all but the first are causes of idle time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Activity {
    /// A command runs.
    DeviceBusy,
    /// A thread makes a program, or builds one.
    Building,
    /// One makes or releases memory.
    Allocating,
    /// One enqueues a transfer, or waits for transfers alone.
    TransferWait,
    /// One enqueues a launch, or waits for launches.
    LaunchWait,
    /// One is in any other call.
    OtherCalls,
    /// The layer works on one.
    Tracing,
    /// The first call has not reached a driver yet.
    StartUp,
    /// None of these.
    OwnCode,
}

impl Activity {
    pub(crate) const ALL: [Self; 9] = {
        use Activity::*;
        [
            DeviceBusy,
            Building,
            Allocating,
            TransferWait,
            LaunchWait,
            OtherCalls,
            Tracing,
            StartUp,
            OwnCode,
        ]
    };

    /// The words that reports use, such as `waiting on a launch`.
    pub fn name(self) -> &'static str {
        match self {
            Self::DeviceBusy => "device busy",
            Self::Building => "building",
            Self::Allocating => "allocating",
            Self::TransferWait => "waiting on a transfer",
            Self::LaunchWait => "waiting on a launch",
            Self::OtherCalls => "other OpenCL calls",
            Self::Tracing => "tracing",
            Self::StartUp => "start-up",
            Self::OwnCode => "own code",
        }
    }
}

/// A call that never returned.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Interrupted {
    /// The system's id of the thread.
    pub thread: u32,
    /// Such as `clFinish`.
    pub call: String,
    /// How long it had lasted. It is zero for a call that was not timed.
    #[cfg_attr(feature = "serde", serde(rename = "duration_ns", with = "nanoseconds"))]
    pub duration: Duration,
    /// Where it was made.
    pub site: Option<Site>,
}
