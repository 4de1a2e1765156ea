//! What `clprobe trace` knows of one process besides its commands.

use std::collections::BTreeMap;
use std::time::Duration;

#[cfg(feature = "serde")]
use super::nanoseconds;
use super::site::Site;

/// Where a traced process's wall time went, how much memory it held, and how it ended.
///
/// ```
/// use cl_profile::{Activity, Profile};
///
/// fn print_build_times(trace: &Profile) {
///     for (process, account) in trace.accounts() {
///         if let Some(building) = account.time_on(Activity::Building) {
///             println!("{}: {building:?} of {:?}", process.name, account.wall);
///         }
///     }
/// }
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Account {
    /// The time from the process's start to its end, or the part of it between `--since` and
    /// `--until`.
    #[cfg_attr(feature = "serde", serde(rename = "wall_ns", with = "nanoseconds"))]
    pub wall: Duration,
    /// The parts of `wall`, one for each [`Activity`]. The list is empty if a device's clock cannot
    /// be trusted.
    pub time: Vec<Spent>,
    /// Whether 1% or more of `time` is estimated, as it is when sampling skips launches.
    pub is_estimate: bool,
    /// The most memory that the process's OpenCL objects held at once.
    pub peak_bytes: u64,
    /// When `wall` began, in nanoseconds since the Unix epoch.
    pub start_unix_ns: i64,
    /// Memory over time. Each pair has nanoseconds since `start_unix_ns`, and the most bytes that
    /// were held from that moment until the next pair's.
    pub memory: Vec<(u64, u64)>,
    /// The OpenCL calls that the process's threads were still in when it ended.
    pub interrupted: Vec<Interrupted>,
    /// The signal that ended the process, such as `SIGSEGV`.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub signal: Option<String>,
    /// Whether `signal` is only the last sign of life of a process whose exit status is not known.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "std::ops::Not::not"))]
    pub is_signal_inferred: bool,
    /// The commands that had not ended when the process did. Those that were running come first.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Vec::is_empty"))]
    pub in_flight: Vec<InFlight>,
    /// The most objects of each kind, such as `event`, that were alive at once.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "BTreeMap::is_empty"))]
    pub peak_objects: BTreeMap<String, u64>,
}

impl Account {
    /// The part of [`wall`](Self::wall) that went to `activity`. `None` if [`time`](Self::time) is empty.
    pub fn time_on(&self, activity: Activity) -> Option<Duration> {
        Some(self.time.iter().find(|spent| spent.on == activity)?.total)
    }
}

/// The part of the wall time that went to one activity.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Spent {
    /// What the process was doing.
    pub on: Activity,
    /// The sum of the time that it spent so.
    #[cfg_attr(feature = "serde", serde(rename = "total_ns", with = "nanoseconds"))]
    pub total: Duration,
}

/// What a process is doing at some moment. If several hold at once, the moment counts as the first
/// in this order. So every activity but the first is a cause of idle devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Activity {
    /// A command is running on a device.
    DeviceBusy,
    /// A thread is creating or building a program.
    Building,
    /// A thread is creating or releasing memory, a kernel or a queue.
    Allocating,
    /// A thread is enqueuing a transfer, or waiting for transfers alone.
    TransferWait,
    /// A thread is enqueuing a launch, or waiting for launches.
    LaunchWait,
    /// A thread is in any other OpenCL call.
    OtherCalls,
    /// The tracer itself is at work in one of the program's threads.
    Tracing,
    /// The process's first OpenCL call has not reached a driver yet.
    StartUp,
    /// The program is running its own code, or waiting for something other than OpenCL.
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

/// An OpenCL call that never returned, because the process crashed or was ended.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Interrupted {
    /// The operating system's id of the calling thread.
    pub thread: u32,
    /// The function's name, such as `clFinish`.
    pub call: String,
    /// How long the call had lasted. It is zero for a call that was not timed.
    #[cfg_attr(feature = "serde", serde(rename = "duration_ns", with = "nanoseconds"))]
    pub duration: Duration,
    /// Where the program made the call.
    pub site: Option<Site>,
    /// A sentence that tells what the call was waiting for, if the tracer can tell.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub cause: Option<String>,
}

/// Commands of one name that had been enqueued, and had not ended.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct InFlight {
    /// The kernel's name, or a name such as `read buffer`.
    pub name: String,
    /// How many commands there were.
    pub count: u64,
    /// Whether the commands were running. The others had not been seen to start.
    pub is_running: bool,
    /// Where the program enqueued the commands that were running.
    pub site: Option<Site>,
}
