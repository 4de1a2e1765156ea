//! Whether one command has ended, and when.

/// `CL_COMPLETE`. A failure is below it, and a command that has not ended is above it.
const COMPLETE: i32 = 0;

/// No real clock is read this soon after its start. rusticl answers 0, 1, 2 and 3.
pub const EARLIEST_READING_NS: u64 = 1000;

/// Whether a timestamp can be the reading of a real clock.
#[inline]
pub fn is_reading(stamp: u64) -> bool {
    (EARLIEST_READING_NS..u64::MAX).contains(&stamp)
}

/// The timestamps of a command that has completed, in nanoseconds on its device's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamps {
    /// `CL_PROFILING_COMMAND_QUEUED`.
    pub queued: u64,
    /// `CL_PROFILING_COMMAND_START`.
    pub start: u64,
    /// `CL_PROFILING_COMMAND_END`.
    pub end: u64,
}

impl Stamps {
    /// Whether these are readings of a clock, in the right order. A command that failed has no such
    /// timestamps. So once a later command of its in-order queue is complete, they prove its success.
    #[inline]
    pub fn show_a_run(&self) -> bool {
        let Self { queued, start, end } = *self;
        is_reading(queued) && queued <= start && start <= end && is_reading(end)
    }
}

/// A timestamp of a command, by the number of its query.
#[derive(Clone, Copy, Debug)]
pub enum Stamp {
    /// `CL_PROFILING_COMMAND_QUEUED`.
    Queued = 0x1280,
    /// `CL_PROFILING_COMMAND_SUBMIT`, which is read only for a first launch.
    Submit = 0x1281,
    /// `CL_PROFILING_COMMAND_START`.
    Start = 0x1282,
    /// `CL_PROFILING_COMMAND_END`.
    End = 0x1283,
}

/// How a command ended.
#[derive(Clone, Copy, Debug)]
pub enum Outcome {
    /// The driver gave these timestamps, which are yet to be judged.
    Complete(Stamps),
    /// The command completed, and the driver would give no timestamps.
    Refused,
    /// The command's event has an error status.
    Failed,
}

/// The event of a command. A question that the driver refuses gives `None`.
pub trait CommandEvent {
    /// The address of the `cl_event`, which tells this event from the others that are alive.
    fn address(&self) -> usize;

    /// `CL_EVENT_COMMAND_EXECUTION_STATUS`.
    fn raw_status(&self) -> Option<i32>;

    /// One timestamp, from `clGetEventProfilingInfo`.
    fn stamp(&self, stamp: Stamp) -> Option<u64>;

    /// One call of `clWaitForEvents`.
    fn wait_once(&self) -> Option<()>;

    /// Whether the command has ended without a failure.
    #[inline]
    fn is_complete(&self) -> bool {
        self.raw_status() == Some(COMPLETE)
    }

    /// The three timestamps. If the driver refuses only `QUEUED`, that timestamp is 0.
    #[inline]
    fn stamps(&self) -> Option<Stamps> {
        Some(Stamps {
            queued: self.stamp(Stamp::Queued).unwrap_or(0),
            start: self.stamp(Stamp::Start)?,
            end: self.stamp(Stamp::End)?,
        })
    }

    /// How the command ended, or `None` if it has not ended yet. This never blocks.
    #[inline]
    fn outcome(&self) -> Option<Outcome> {
        match self.raw_status() {
            Some(COMPLETE) => {
                // Some drivers give timestamps only after a wait: Fault::StampsNeedWait.
                let stamps =
                    self.stamps().or_else(|| self.wait_once().and_then(|()| self.stamps()));
                Some(stamps.map_or(Outcome::Refused, Outcome::Complete))
            }
            Some(..COMPLETE) => Some(Outcome::Failed),
            Some(_) => None,
            None => Some(Outcome::Refused),
        }
    }
}
