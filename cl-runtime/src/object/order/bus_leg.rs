//! The part of a staged transfer that lies outside its queue.
//!
//! In its queue, a staged transfer is one command, to or from memory of our own. The leg between that memory
//! and the host's comes before the command for a write, and after it for a read. The command's event carries
//! the leg, so that waits and timestamps cover the whole transfer.

use std::fmt;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::object::handle::OwnedEvent;
use crate::sync::{Mutex, Rank};
use crate::{Query, info};

/// Moves a read's bytes, and says how long they took.
type Work = Box<dyn FnOnce() -> Result<Duration> + Send>;

pub(in crate::object) struct BusLeg {
    /// For a read: when the command had been enqueued.
    read_since: Option<Instant>,
    /// The first thread that finds the command ended takes the work.
    work: Mutex<Option<Work>>,
    /// How long the leg took, and when it ended.
    outcome: OnceLock<Result<(Duration, Instant)>>,
}

impl BusLeg {
    pub fn before_command(time: Duration) -> Self {
        let outcome = Ok((time, Instant::now())).into();
        Self { read_since: None, work: Mutex::new(Rank::Leaf, None), outcome }
    }

    pub fn after_command(work: Work) -> Self {
        let work = Mutex::new(Rank::Leaf, Some(work));
        Self { read_since: Some(Instant::now()), work, outcome: OnceLock::new() }
    }

    pub(super) fn is_ahead(&self) -> bool {
        self.outcome.get().is_none()
    }

    /// Call it with the outcome of the command, once that has ended. When it returns, no thread uses the
    /// host's memory, and none is going to.
    pub(super) fn conclude(&self, command: Result<()>) -> Result<()> {
        let outcome = self.outcome.get_or_init(|| {
            let work = self.work.lock().take();
            command.clone()?;
            Ok((work.map_or(Ok(Duration::ZERO), |work| work())?, Instant::now()))
        });
        command.and(outcome.clone().map(drop))
    }

    /// Turns a timestamp of the command into that of the whole transfer, if the leg has succeeded.
    pub(super) fn widen(&self, command: &OwnedEvent, query_id: u32, stamp: u64) -> Option<u64> {
        use info::{CL_PROFILING_COMMAND_END as End, CL_PROFILING_COMMAND_QUEUED as Queued};
        let (time, ended) = *self.outcome.get()?.as_ref().ok()?;
        let (leg, is_an_end) = (time.as_nanos() as u64, query_id >= End::INFO.id);
        let Some(enqueued) = self.read_since else {
            return Some(if is_an_end { stamp } else { stamp.saturating_sub(leg) });
        };
        // A read's leg may have waited for a thread or for the bus. That counts as time before its start.
        let until_leg =
            ended.saturating_duration_since(enqueued).saturating_sub(time).as_nanos() as u64;
        let until_end = End::read(command).ok()?.saturating_sub(Queued::read(command).ok()?);
        let delay = until_leg.saturating_sub(until_end);
        Some(stamp.saturating_add(match query_id {
            _ if is_an_end => delay + leg,
            id if id == info::CL_PROFILING_COMMAND_START::INFO.id => delay,
            _ => 0,
        }))
    }
}

impl fmt::Debug for BusLeg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BusLeg").field(&self.outcome).finish()
    }
}
