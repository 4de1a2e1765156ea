//! Waiting for a command, also when the driver's wait fails.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use super::event::{FAILURE, TrackedEvent};
use super::queue::QueueRecord;
use super::usage::Change;
use super::{Order, OrderedQueue, Usage};
use crate::error::{Busy, Error, Result};
use crate::fault::Fault;
use crate::ffi;
use crate::object::action::Action;
use crate::object::handle::OwnedEvent;
use crate::types::ExecutionStatus::{Complete, Failed};
use crate::types::QueueProperties;

const FIRST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// A context is lost when it has refused a marker on a new queue for this long.
const PATIENCE_WITH_REFUSAL: Duration = Duration::from_secs(2);

/// A context that takes the marker, and fails each wait for it, may only be busy.
const PATIENCE_WITH_SILENCE: Duration = Duration::from_secs(10);

/// What a new queue shows of its context.
#[derive(PartialEq)]
enum Probe {
    Refuses,
    IsSilent,
    Works,
    /// The context works, and a marker behind the command has ended.
    SawTheEnd,
}

impl Order {
    /// Returns when the command no longer uses the host's memory, or when the context is lost.
    /// A user event has no `queue`.
    pub(in crate::object) fn wait(
        &self,
        event: &TrackedEvent,
        queue: Option<&OrderedQueue>,
    ) -> Result<()> {
        event.conclude(self.wait_in_queue(event, queue))
    }

    fn wait_in_queue(&self, event: &TrackedEvent, queue: Option<&OrderedQueue>) -> Result<()> {
        self.wait_for_driver(event, queue)
            .or_else(|error| self.ensure_not_lost().and(Err(error)))?;
        // Another wait may have had the one error of Fault::CrashIsCalledComplete.
        while self.doubts.load(Ordering::SeqCst) > 0 && !self.is_lost() {
            thread::sleep(FIRST_PAUSE);
        }
        self.ensure_not_lost()
    }

    /// Returns when the memory has no unmap under way. It is an error if the memory is mapped, or if
    /// a gate holds the unmap. A caller that `would_block` anyway also waits where a gate may hold it unseen.
    pub(in crate::object) fn wait_for_unmaps(
        &self,
        usage: &Usage,
        would_block: bool,
    ) -> Result<()> {
        for unmap in usage.unmaps_under_way()? {
            if unmap.event.is_held() || !would_block && self.may_gates_hold_unseen() {
                return Err(Busy::UnmapWaitsForUserEvent.into());
            }
            self.wait_for_change(&unmap);
        }
        Ok(())
    }

    /// The next command on the memory shows a failure.
    pub(super) fn wait_for_change(&self, change: &Change) {
        let queue = self.state.read().queues.get(&change.queue).map(|it| Arc::clone(&it.queue));
        let _ = self.wait(&change.event, queue.as_deref());
    }

    /// A wait whose outcome no caller sees. A failure is an end too.
    pub(super) fn wait_unseen(&self, event: &TrackedEvent, queue: &OrderedQueue) {
        let doubt = event.handle().has_ended().then(|| Doubt::new(self));
        let waited = self.wait_for_driver(event, Some(queue));
        // The waits of a staged read's leg would never get past our own doubt.
        drop(doubt);
        let _ = event.conclude(waited);
    }

    fn wait_for_driver(&self, event: &TrackedEvent, queue: Option<&OrderedQueue>) -> Result<()> {
        let (mut last_sign_of_life, mut pause) = (None, FIRST_PAUSE);
        loop {
            if event.is_held() && event.is_failing() {
                // The command's gate may be one that the driver would not set.
                self.ensure_not_lost()?;
            }
            if self.faults.has(Fault::NotThreadSafe) {
                self.wait_until_free(event, queue);
            }
            let waited = event.handle().wait_once();
            match (event.status(), waited) {
                (Ok(Failed(status)), _) => return Err(event.failure(status)),
                (Ok(Complete) | Err(_), Ok(())) if !event.is_failing() => {
                    queue.inspect(|queue| queue.note_end(event.handle()));
                    return Ok(());
                }
                (Err(_), Ok(())) => return Err(event.failure(FAILURE)),
                (Ok(_), Ok(())) => {}
                (status, Err(error)) => {
                    let since = last_sign_of_life.get_or_insert_with(Instant::now);
                    let is_complete = status.map(|status| status == Complete);
                    if self.has_ended_after_all(event, queue, is_complete, error, since)? {
                        return Ok(());
                    }
                }
            }
            thread::sleep(pause);
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }

    /// A wait in the driver would keep out the thread that is going to set the command's gate.
    #[cold]
    fn wait_until_free(&self, event: &TrackedEvent, queue: Option<&OrderedQueue>) {
        // A driver that runs commands only inside a wait cannot be polled for an unseen gate.
        let can_poll = !self.faults.has(Fault::RunsInsideCalls);
        let is_running = || event.status().is_ok_and(|status| !status.has_ended());
        while (event.is_held() || can_poll && self.is_shared()) && is_running() && !self.is_lost() {
            match queue {
                Some(queue) if can_poll => {
                    _ = self.state.read().record(queue).map(QueueRecord::flush)
                }
                _ => self.follow_lent_gates(),
            }
            thread::sleep(FIRST_PAUSE);
        }
    }

    /// For a caller that holds the lock, and so cannot probe the context. For
    /// `Fault::WaitFailsEarly` it waits again, for a limited time from `began`.
    pub(super) fn wait_under_lock(&self, event: &OwnedEvent, began: Instant) {
        let is_patient = || !self.is_lost() && began.elapsed() < PATIENCE_WITH_REFUSAL;
        while event.wait_once().is_err() && !event.has_ended() && is_patient() {
            thread::sleep(FIRST_PAUSE);
        }
    }

    /// With `Fault::WaitFailsEarly`, the `error` of one wait proves nothing about the command.
    #[cold]
    fn has_ended_after_all(
        &self,
        event: &TrackedEvent,
        queue: Option<&OrderedQueue>,
        is_complete: Result<bool>,
        error: Error,
        last_sign_of_life: &mut Instant,
    ) -> Result<bool> {
        let Some(queue) = queue else { return is_complete.map_err(|_| error) };
        if self.is_lost() {
            return Err(error);
        }
        if is_complete == Ok(true) {
            // With Fault::CrashIsCalledComplete, a second wait would succeed.
            let _doubt = Doubt::new(self);
            while self.probe(queue, None) != Probe::Works {
                if last_sign_of_life.elapsed() > PATIENCE_WITH_REFUSAL {
                    return Err(self.lose(error));
                }
                thread::sleep(LONGEST_PAUSE);
            }
            return if error.status() == Some(FAILURE) { Err(error) } else { Ok(true) };
        }
        // The wait would have done this. The queue may have been closed meanwhile.
        let _ = self.state.read().record(queue).and_then(QueueRecord::flush);
        let is_free = !event.is_held() && !event.is_failing();
        let patience = match self.probe(queue, is_free.then_some(event)) {
            Probe::SawTheEnd => {
                let Ok(Failed(status)) = event.status() else { return Ok(true) };
                return Err(event.failure(status));
            }
            Probe::Works if event.is_failing() && !event.is_held() && is_complete.is_err() => {
                return Err(event.failure(FAILURE));
            }
            Probe::Works => {
                *last_sign_of_life = Instant::now();
                return Ok(false);
            }
            Probe::IsSilent => PATIENCE_WITH_SILENCE,
            Probe::Refuses => PATIENCE_WITH_REFUSAL,
        };
        if last_sign_of_life.elapsed() < patience {
            return Ok(false);
        }
        Err(self.lose(error))
    }

    /// Tries the context with a queue that nothing holds, and waits there for `command`.
    fn probe(&self, like: &OrderedQueue, command: Option<&TrackedEvent>) -> Probe {
        let Ok((handle, queue)) = self.unlisted_queue(&like.device, QueueProperties::empty())
        else {
            return Probe::Refuses;
        };
        let mark = |after| {
            // SAFETY: `handle` keeps the queue alive.
            self.with_leave_to_enqueue(|_| unsafe { queue.enqueue_own(Action::Marker, after) })
        };
        // SAFETY: the same.
        let finish = || unsafe { ffi::clFinish(handle.raw) }.is_ok();
        // SAFETY: the same.
        let flush = || unsafe { ffi::clFlush(handle.raw) }.is_ok();

        let Ok(marker) = mark(&[]) else { return Probe::Refuses };
        let ends_by_itself = || {
            flush() && {
                thread::sleep(LONGEST_PAUSE);
                marker.status() == Ok(Complete)
            }
        };
        if !(finish() || marker.wait_once().is_ok() || ends_by_itself()) {
            return Probe::IsSilent;
        }
        let behind = command.map(|command| mark(std::slice::from_ref(command.handle())));
        let can_finish = !queue.faults.has(Fault::FinishReturnsEarly);
        match behind {
            Some(Ok(marker)) if (can_finish && finish()) || marker.wait_once().is_ok() => {
                Probe::SawTheEnd
            }
            _ => Probe::Works,
        }
    }

    /// Marks the context as lost, and gives the cause back.
    pub(super) fn lose(&self, cause: Error) -> Error {
        self.lost.get_or_init(|| cause.clone());
        cause
    }

    pub(in crate::object) fn is_lost(&self) -> bool {
        self.lost.get().is_some()
    }
}

/// Counts a thread that may be about to find the context lost.
struct Doubt<'a>(&'a Order);

impl<'a> Doubt<'a> {
    fn new(order: &'a Order) -> Self {
        order.doubts.fetch_add(1, Ordering::SeqCst);
        Self(order)
    }
}

impl Drop for Doubt<'_> {
    fn drop(&mut self) {
        self.0.doubts.fetch_sub(1, Ordering::SeqCst);
    }
}
