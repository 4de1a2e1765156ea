use super::RowId;
use crate::collect::{Outcome, Stamps};

/// A reading of the host's monotonic clock, in nanoseconds.
pub type HostNs = i64;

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
