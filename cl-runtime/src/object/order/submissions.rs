//! Keeping clear of the moment in which the driver hands a command to the device, for
//! `Fault::SubBufferRacesSubmission`.
//!
//! The driver usually submits a command inside the call that enqueues it. If a gate has held the command, or
//! another thread is flushing its queue, the driver submits it later and on another thread.

use std::thread;
use std::time::{Duration, Instant};

use super::{Order, Usage};
use crate::fault::Fault;
use crate::types::ExecutionStatus::Queued;

/// A driver that has not submitted a free command after this long is broken.
const PATIENCE: Duration = Duration::from_secs(10);

/// This is for a command that may be waiting for another binding's user event, and for a call that goes on
/// after its command is enqueued. To wait for the end of either could be a deadlock.
const SHORT_PATIENCE: Duration = Duration::from_millis(100);

impl Order {
    /// Runs `task` while every command on the memory is either held or submitted, and no command is
    /// enqueued and no gate is set.
    pub(super) fn between_submissions<T>(&self, usage: &Usage, task: impl FnOnce() -> T) -> T {
        if !self.faults.has(Fault::SubBufferRacesSubmission) {
            return task();
        }
        let state = self.state.write();
        wait_while(Instant::now() + SHORT_PATIENCE, || usage.is_claimed());
        // A driver that refuses a marker or a query submits nothing any more.
        let ends = state.ends_of_users(usage).unwrap_or_default().into_iter();
        let first_write = usage.first_write_under_way().unwrap_or_default();
        let lasts = ends.map(|(event, queue)| (event, queue.id));
        let deadline = Instant::now() + if self.is_shared() { SHORT_PATIENCE } else { PATIENCE };
        for (event, queue) in lasts.chain(first_write.map(|write| (write.event, write.queue))) {
            let is_queued = || !event.is_held() && event.status() == Ok(Queued);
            if is_queued() {
                let _ = state.queues.get(&queue).map(|record| record.flush());
            }
            wait_while(deadline, is_queued);
        }
        task()
    }
}

fn wait_while(deadline: Instant, holds: impl Fn() -> bool) {
    while holds() && Instant::now() < deadline {
        thread::yield_now();
    }
}
