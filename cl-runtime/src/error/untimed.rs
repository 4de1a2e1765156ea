/// Why a command's timestamps give no duration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Untimed {
    /// The queue does not record timestamps.
    #[error("its queue has no profiling; create the queue with `Queue::with_profiling`")]
    ProfilingOff,
    /// A user event is not a command.
    #[error("it is a user event, which has no timestamps")]
    UserEvent,
    /// The command has not ended.
    #[error("it has not ended; wait for it first")]
    Unfinished,
    /// The command failed.
    #[error("it failed")]
    Failed,
    /// The driver would not give the timestamps.
    #[error("the driver refused to give its timestamps")]
    Refused,
    /// The driver gave zero, or wrote nothing.
    #[error("the driver's timestamps are zero or unwritten")]
    Zero,
    /// The driver gives the same numbers for every command.
    #[error("the driver's timestamps are constants, not readings of a clock")]
    Constant,
    /// The end is before the start.
    #[error("the driver's timestamps run backwards")]
    Reversed,
    /// By the host's clock, it would have started before it was enqueued.
    #[error("the driver's timestamps put their start before their enqueue")]
    BeforeEnqueue,
    /// By the host's clock, it would have run after it was seen to have ended.
    #[error("the driver's timestamps put their end after the host saw it")]
    AfterEnd,
}
