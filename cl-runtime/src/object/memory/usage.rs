use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

use crate::error::Result;
use crate::object::Queue;
use crate::object::event::wait_until_ended;
use crate::object::handle::OwnedEvent;
use crate::object::queue::WeakQueue;
use crate::sync::lock;
use crate::{Query, info};

/// Who may be using some memory. It is kept on the parent for all of its sub-buffers, because they
/// alias it. It changes under the context's lock, which orders the accesses.
#[derive(Debug, Default)]
pub(in crate::object) struct Usage {
    pub is_mapped: AtomicBool,
    /// Blocking transfers, which reach the driver outside that lock.
    pub blocking_transfers: AtomicUsize,
    /// The bits of the queues that may still have a command on it.
    pub queues: AtomicU64,
    /// Spares most commands the lock of `unmap`.
    is_unmapping: AtomicBool,
    unmap: Mutex<Option<Unmap>>,
}

/// A command that runs before the unmap has ended is undefined.
#[derive(Debug)]
struct Unmap {
    event: OwnedEvent,
    queue: WeakQueue,
    may_be_gated: bool,
}

impl Usage {
    pub fn begin_unmap(&self, event: OwnedEvent, queue: &Queue) {
        let (queue, may_be_gated) = (queue.downgrade(), queue.context().is_gated());
        *lock(&self.unmap) = Some(Unmap { event, queue, may_be_gated });
        self.is_unmapping.store(true, Ordering::Release);
    }

    /// Makes sure that the next command of `queue` runs after the last unmap.
    #[inline]
    pub fn follow_unmap(&self, queue: &Queue) -> Result<()> {
        if self.is_unmapping.load(Ordering::Acquire) { self.wait_for_unmap(queue) } else { Ok(()) }
    }

    #[cold]
    fn wait_for_unmap(&self, next: &Queue) -> Result<()> {
        let mut unmap = lock(&self.unmap);
        let Some(Unmap { event, queue, may_be_gated }) = &*unmap else { return Ok(()) };
        let status = info::CL_EVENT_COMMAND_EXECUTION_STATUS::read(event);
        if status.is_ok_and(|status| !status.has_ended()) {
            if queue.is(next) && next.is_in_order() {
                return Ok(());
            }
            ensure!(
                !may_be_gated,
                "the memory's unmap may be waiting for a user event: set that, and wait for the unmap's queue"
            );
        }
        // One that failed will never run.
        let _ = wait_until_ended(event);
        *unmap = None;
        self.is_unmapping.store(false, Ordering::Release);
        Ok(())
    }
}
