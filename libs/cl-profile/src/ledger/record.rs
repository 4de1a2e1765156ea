//! What a feeder tells the ledger about a command or a call, and the ids that it does so with.

use crate::Untimed;
use crate::collect::{Outcome, Stamps};
use crate::timing::interval;

/// A reading of the host's monotonic clock, in nanoseconds.
pub type HostNs = i64;

/// A device of a ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeviceId(pub(super) u32);

/// A queue of a ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueueId(pub(super) u32);

/// A row of commands of a ledger, or a variant of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RowId(pub(super) u32);

/// A place in the program, which has a name only at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteId(pub u32);

/// When a call was made, and when it returned.
#[derive(Clone, Copy, Debug)]
pub struct HostCall {
    /// On the host's clock.
    pub began: HostNs,
    /// The same.
    pub returned: HostNs,
}

impl HostCall {
    /// How long it took.
    pub fn ns(self) -> u64 {
        self.returned.max(self.began).abs_diff(self.began)
    }
}

/// What is known of one command once it has ended.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    /// The row that counted it.
    pub row: RowId,
    /// A kernel's work-items, or another command's bytes.
    pub size: u64,
    /// The thread that enqueued it.
    pub thread: u32,
    /// Why it was timed.
    pub chosen: Chosen,
    /// When the host enqueued it.
    pub bracket: Bracket,
    /// What its timestamps must lie inside.
    pub window: Window,
    /// How it ended.
    pub outcome: Outcome,
}

/// Why a command was timed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chosen {
    /// All such commands are.
    Always,
    /// Sampling drew it, so it stands for those that were skipped.
    ByChance,
}

/// The host's clock around an enqueue. Either reading may be missing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bracket {
    /// No later than QUEUED.
    pub before: Option<HostNs>,
    /// No earlier than QUEUED.
    pub after: Option<HostNs>,
}

/// Readings of the host's clock that are sure to enclose a command, however loosely.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// No later than its enqueue.
    pub from: HostNs,
    /// No earlier than when it was seen to have ended.
    pub until: HostNs,
}

impl Window {
    /// All of time, for either end that is not known.
    pub const OPEN: Self = Self { from: HostNs::MIN, until: HostNs::MAX };
}

impl Record {
    pub(super) fn stamps(&self) -> Option<Stamps> {
        if let Outcome::Complete(stamps) = self.outcome { Some(stamps) } else { None }
    }
}

impl Stamps {
    /// How long the command ran. `neighbours` are those of the commands around it in its queue: no
    /// clock gives two commands the same readings.
    pub(super) fn running(self, neighbours: [Option<Self>; 2]) -> Result<u64, Untimed> {
        let running = interval(self.start, self.end)?;
        if neighbours.contains(&Some(self)) { Err(Untimed::Constant) } else { Ok(running) }
    }

    /// How long it waited to start.
    pub(super) fn waiting(self) -> Result<u64, Untimed> {
        interval(self.queued, self.start)
    }
}
