//! Keeps other threads' commands out of a queue while copies are put around a launch.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI64, AtomicU32, AtomicUsize};

use clprobe_layer::protocol::HostNs;

use crate::driver::Handle;
use crate::system;

/// A thread that is kept out may be one that the driver needs, so a hold lapses unless it is renewed.
const HOLD_NS: HostNs = 10_000_000_000;

/// A call that has taken this long is assumed to have enqueued its command, and to be waiting for
/// it.
const ENQUEUE_NS: HostNs = 100_000_000;

static HELD_QUEUE: AtomicUsize = AtomicUsize::new(0);
static HOLDER: AtomicU32 = AtomicU32::new(0);
static HELD_UNTIL: AtomicI64 = AtomicI64::new(0);
static ENQUEUEING: AtomicUsize = AtomicUsize::new(0);

/// A thread's permission to enqueue, which lasts for one call.
pub struct Turn;

impl Turn {
    #[cold]
    pub fn wait_for(queue: Handle) -> Self {
        let is_free = || {
            HELD_QUEUE.load(SeqCst) != queue.address()
                || HOLDER.load(SeqCst) == system::thread_id()
                || system::now() > HELD_UNTIL.load(SeqCst)
        };
        loop {
            ENQUEUEING.fetch_add(1, SeqCst);
            if is_free() {
                return Self;
            }
            ENQUEUEING.fetch_sub(1, SeqCst);
            system::poll(HostNs::MAX, is_free);
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        ENQUEUEING.fetch_sub(1, SeqCst);
    }
}

/// Keeps other threads out of one queue while it lives. A process has only one hold at a time.
pub struct Hold;

impl Hold {
    pub fn on(queue: Handle) -> Self {
        let hold = Self;
        hold.renew();
        HOLDER.store(system::thread_id(), SeqCst);
        HELD_QUEUE.store(queue.address(), SeqCst);
        system::poll(ENQUEUE_NS, || ENQUEUEING.load(SeqCst) == 0);
        hold
    }

    pub fn renew(&self) {
        HELD_UNTIL.store(system::now() + HOLD_NS, SeqCst);
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        HELD_QUEUE.store(0, SeqCst);
    }
}
