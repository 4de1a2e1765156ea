//! The part of a staged transfer that crosses the bus.
//!
//! In its queue, a staged transfer is one copy between the caller's region and scratch memory on the device.
//! The leg between the scratch memory and the host comes before that copy for a write, and after it for a
//! read. The copy's event carries the leg, so that waits and timestamps cover the whole transfer.

use std::fmt;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::sync::{Mutex, Rank};
use crate::{Query, info};

type Work = Box<dyn FnOnce() -> Result<()> + Send>;

pub(in crate::object) struct BusLeg {
    is_after_copy: bool,
    /// The first thread that finds the copy ended takes the work.
    work: Mutex<Option<Work>>,
    outcome: OnceLock<Result<Duration>>,
}

impl BusLeg {
    /// Does the work now.
    pub fn before_copy(work: impl FnOnce() -> Result<()>) -> Result<Self> {
        let (work, outcome) = (Mutex::new(Rank::Leaf, None), Ok(time(work)?).into());
        Ok(Self { is_after_copy: false, work, outcome })
    }

    pub fn after_copy(work: Work) -> Self {
        Self {
            is_after_copy: true,
            work: Mutex::new(Rank::Leaf, Some(work)),
            outcome: OnceLock::new(),
        }
    }

    pub(super) fn is_ahead(&self) -> bool {
        self.outcome.get().is_none()
    }

    /// Call it with the outcome of the copy, once that has ended. When it returns, no thread uses the
    /// host's memory, and none is going to.
    pub(super) fn conclude(&self, copy: Result<()>) -> Result<()> {
        let outcome = self.outcome.get_or_init(|| {
            let work = self.work.lock().take();
            copy.clone().and_then(|()| work.map_or(Ok(Duration::ZERO), time))
        });
        copy.and(outcome.clone().map(drop))
    }

    /// Turns a timestamp of the copy into that of the whole transfer, if the leg has succeeded.
    pub(super) fn widen(&self, query_id: u32, stamp: u64) -> Option<u64> {
        let nanoseconds = self.outcome.get()?.as_ref().ok()?.as_nanos() as u64;
        let is_an_end = query_id >= info::CL_PROFILING_COMMAND_END::INFO.id;
        Some(match (self.is_after_copy, is_an_end) {
            (false, false) => stamp.saturating_sub(nanoseconds),
            (true, true) => stamp.saturating_add(nanoseconds),
            _ => stamp,
        })
    }
}

fn time(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let began = Instant::now();
    work().map(|()| began.elapsed())
}

impl fmt::Debug for BusLeg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BusLeg").field(&self.outcome).finish()
    }
}
