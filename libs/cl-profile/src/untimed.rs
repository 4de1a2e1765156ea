//! The reasons why a command has no usable time.

use std::fmt;

/// Why a command's timestamps give no duration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Untimed {
    /// The queue does not record timestamps.
    ProfilingOff,
    /// A user event is not a command.
    UserEvent,
    /// The command has not ended.
    Unfinished,
    /// The command failed.
    Failed,
    /// The driver would not give the timestamps.
    Refused,
    /// The driver gave zero, or wrote nothing.
    Zero,
    /// The driver gives the same numbers for every command.
    Constant,
    /// The end is before the start.
    Reversed,
    /// By the host's clock, the command would have started before it was enqueued.
    BeforeEnqueue,
    /// By the host's clock, the command would still have been running after the host saw it end.
    AfterEnd,
}

impl fmt::Display for Untimed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ProfilingOff => {
                "its queue has no profiling; create the queue with `Queue::with_profiling`"
            }
            Self::UserEvent => "it is a user event, which has no timestamps",
            Self::Unfinished => "it has not ended; wait for it first",
            Self::Failed => "it failed",
            Self::Refused => "the driver refused to give its timestamps",
            Self::Zero => "the driver's timestamps are zero or unwritten",
            Self::Constant => "the driver's timestamps are constants, not readings of a clock",
            Self::Reversed => "the driver's timestamps run backwards",
            Self::BeforeEnqueue => "the driver's timestamps put their start before their enqueue",
            Self::AfterEnd => "the driver's timestamps put their end after the host saw it",
        })
    }
}

impl std::error::Error for Untimed {}
