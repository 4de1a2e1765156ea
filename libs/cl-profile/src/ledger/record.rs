//! What the ledger is told about a command or a call, and the ids of the things in a ledger.

use crate::Untimed;
use crate::collect::{Outcome, Stamps};
use crate::timing::interval;

/// A reading of the host's monotonic clock, in nanoseconds.
pub type HostNs = i64;

/// A device of a ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeviceId(pub(super) u32);

/// A queue of a ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct QueueId(pub(super) u32);

/// A row of commands of a ledger, or a variant of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RowId(pub(super) u32);

/// A call site. Its number is the caller's choice, and [`NameSite`](super::NameSite) turns it into
/// a file and a line at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteId(pub u32);

/// When a call was made, and when it returned.
#[derive(Clone, Copy, Debug)]
pub struct HostCall {
    /// When the call was made.
    pub began: HostNs,
    /// When the call returned.
    pub returned: HostNs,
}

impl HostCall {
    /// How many nanoseconds the call took.
    pub fn ns(self) -> u64 {
        self.returned.max(self.began).abs_diff(self.began)
    }
}

/// What is known of one command once it has ended.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    /// The row or variant that counted the command.
    pub row: RowId,
    /// A kernel's work-items, or another command's bytes.
    pub size: u64,
    /// The thread that enqueued the command.
    pub thread: u32,
    /// Why the command was timed.
    pub chosen: Chosen,
    /// The host's clock around the enqueue.
    pub bracket: Bracket,
    /// The time within which the command must have run.
    pub window: Window,
    /// How the command ended.
    pub outcome: Outcome,
}

/// Why a command was timed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chosen {
    /// Every command of this sort is timed.
    Always,
    /// This is the first launch of its variant, which is always timed. Some drivers compile the kernel
    /// before it starts.
    AsFirst {
        /// The launch's `CL_PROFILING_COMMAND_SUBMIT`, or 0 if the driver gave none.
        submit: u64,
    },
    /// Sampling drew this launch, so its time stands for the launches that were skipped.
    ByChance,
}

/// The host's clock around an enqueue. Either reading may be missing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bracket {
    /// A reading from just before the enqueue.
    pub before: Option<HostNs>,
    /// A reading from just after the enqueue.
    pub after: Option<HostNs>,
}

/// Readings of the host's clock that are sure to enclose a command, however loosely.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// A reading from some time before the enqueue.
    pub from: HostNs,
    /// A reading from some time after the command was seen to have ended.
    pub until: HostNs,
}

impl Window {
    /// All of time. Use its `from` or `until` for an end that is not known.
    pub const OPEN: Self = Self { from: HostNs::MIN, until: HostNs::MAX };
}

impl Record {
    pub(super) fn stamps(&self) -> Option<Stamps> {
        if let Outcome::Complete(stamps) = self.outcome { Some(stamps) } else { None }
    }
}

impl Stamps {
    /// How long the command ran. `neighbours` are the timestamps of the commands before and after
    /// it in its queue. No real clock gives two commands the same readings.
    pub(super) fn running(self, neighbours: [Option<Self>; 2]) -> Result<u64, Untimed> {
        let running = interval(self.start, self.end)?;
        if neighbours.contains(&Some(self)) { Err(Untimed::Constant) } else { Ok(running) }
    }

    /// How long the command waited to start.
    pub(super) fn waiting(self) -> Result<u64, Untimed> {
        interval(self.queued, self.start)
    }
}
