use std::fmt;
use std::time::Duration;

use super::Event;
use crate::error::{Error, Result, Status, Untimed};
use crate::info::QueryInfo;
use crate::object::Shown;
use crate::query::Support;
use crate::types::ExecutionStatus;
use crate::{InfoSource, cl_properties, cl_property, kind};
use cl_profile::timing;

/// When a completed command passed each stage, in nanoseconds on the device's clock.
///
/// The accessors give the driver's numbers, which for a staged transfer are widened by its time on the bus.
/// The intervals are judged first, so that constant, zero
/// or reversed timestamps give [`Error::NotTimed`] and never a wrong duration.
#[derive(Clone, Copy)]
pub struct Timestamps<'a>(&'a Event);

impl Event {
    /// The command's timestamps. It must have completed, on a queue with profiling.
    ///
    /// # Errors
    /// [`Error::NotTimed`] if the command has not ended or has failed, or if its queue has no
    /// profiling.
    #[inline]
    pub fn timestamps(&self) -> Result<Timestamps<'_>> {
        let why_not = match (self.queue(), self.status()?) {
            (None, _) => Untimed::UserEvent,
            (Some(queue), _) if !queue.is_profiling() => Untimed::ProfilingOff,
            // Fault::StampsNeedWait
            (_, ExecutionStatus::Complete) => return self.wait().map(|()| Timestamps(self)),
            (_, ExecutionStatus::Failed(_)) => Untimed::Failed,
            _ => Untimed::Unfinished,
        };
        Err(Error::NotTimed(why_not))
    }
}

impl Timestamps<'_> {
    /// How long the command ran: END minus START.
    ///
    /// # Errors
    /// [`Error::NotTimed`] if the timestamps are impossible, and [`Error::Query`] if the driver gives
    /// none.
    #[inline]
    pub fn running(&self) -> Result<Duration> {
        interval(self.command_start()?, self.command_end()?)
    }

    /// How long the command stayed in the queue: SUBMIT minus QUEUED.
    ///
    /// # Errors
    /// [`Error::NotTimed`] if the timestamps are impossible, and [`Error::Query`] if the driver gives
    /// none.
    #[inline]
    pub fn in_queue(&self) -> Result<Duration> {
        interval(self.command_queued()?, self.command_submit()?)
    }

    /// How long the device took to start the command: START minus SUBMIT.
    ///
    /// # Errors
    /// [`Error::NotTimed`] if the timestamps are impossible, and [`Error::Query`] if the driver gives
    /// none.
    #[inline]
    pub fn starting(&self) -> Result<Duration> {
        interval(self.command_submit()?, self.command_start()?)
    }

    /// How long the kernels that the command enqueued on the device outlasted it: COMPLETE minus END. Needs OpenCL 2.0.
    ///
    /// # Errors
    /// [`Error::NotTimed`] if the timestamps are impossible, and [`Error::Query`] if the driver gives
    /// none.
    #[inline]
    pub fn completing(&self) -> Result<Duration> {
        interval(self.command_end()?, self.command_complete()?)
    }

    /// The time from the command's enqueue to its end: END minus QUEUED.
    ///
    /// # Errors
    /// [`Error::NotTimed`] if the timestamps are impossible, and [`Error::Query`] if the driver gives
    /// none.
    #[inline]
    pub fn total(&self) -> Result<Duration> {
        interval(self.command_queued()?, self.command_end()?)
    }
}

#[inline]
fn interval(from: u64, to: u64) -> Result<Duration> {
    timing::interval(from, to).map(Duration::from_nanos).map_err(Error::NotTimed)
}

#[cl_properties]
impl Timestamps<'_> {
    /// When the host enqueued the command.
    #[cl_property("CL_PROFILING_COMMAND_QUEUED")]
    pub fn command_queued(&self) -> Result<u64>;

    /// When the driver handed the command to the device.
    #[cl_property("CL_PROFILING_COMMAND_SUBMIT")]
    pub fn command_submit(&self) -> Result<u64>;

    /// When the command began to run.
    #[cl_property("CL_PROFILING_COMMAND_START")]
    pub fn command_start(&self) -> Result<u64>;

    /// When the command stopped running.
    #[cl_property("CL_PROFILING_COMMAND_END")]
    pub fn command_end(&self) -> Result<u64>;

    /// When the kernels that the command enqueued on the device had ended too.
    #[cl_property("CL_PROFILING_COMMAND_COMPLETE")]
    pub fn command_complete(&self) -> Result<u64>;
}

impl InfoSource<kind::Profiling> for Timestamps<'_> {
    #[inline]
    fn read_info(&self, id: u32, out: &mut [u8]) -> Result<usize, Status> {
        let size = InfoSource::<kind::Profiling>::read_info(self.0, id, out)?;
        if let Some(stamp) = out.get_mut(..size).and_then(<[u8]>::first_chunk_mut) {
            let whole = self.0.tracked().whole_stamp(id, u64::from_ne_bytes(*stamp));
            *stamp = whole.ok_or(Status::PROFILING_INFO_NOT_AVAILABLE)?.to_ne_bytes();
        }
        Ok(size)
    }

    #[inline]
    fn support(&self, query: &QueryInfo) -> Option<Support> {
        Some(self.0.context().support(query))
    }
}

impl fmt::Debug for Timestamps<'_> {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Timestamps")
            .field("in_queue", &Shown(self.in_queue()))
            .field("starting", &Shown(self.starting()))
            .field("running", &Shown(self.running()))
            .finish()
    }
}
