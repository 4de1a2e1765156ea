//! Locks that have a rank, and ignore poison: none guards data that a panic could leave
//! half-changed, and `Drop` must not panic.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::{self, Condvar, MutexGuard, PoisonError, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

/// The order of all locks. A thread takes only locks of a later rank than all that it holds, and a
/// build with debug assertions panics on a breach. No user's code runs under a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(not(feature = "profiler"), expect(dead_code, reason = "some ranks are the profiler's"))]
pub(crate) enum Rank {
    /// A kernel's arguments, until its launch is enqueued.
    Kernel,
    /// The area that an object was last mapped in, until the next map is enqueued.
    Mapping,
    /// A profiler's queues.
    Sources,
    /// A queue's observers, around each of its commands.
    Observers,
    /// A profiler's commands of one queue.
    QueueLog,
    /// The process's profilers.
    Recorders,
    /// A profiler's statistics.
    Ledger,
    /// The process's contexts.
    Contexts,
    /// A device's bus, for one transfer in pieces.
    Bus,
    /// Memory that has had no command, while its first write is being enqueued.
    Blank,
    /// A queue's freedom from held commands, while one of its maps is outside the `Order` lock.
    QueueTurn,
    /// A context's gates, nodes and queues. Commands that change none of them share this lock.
    Order,
    /// The users of one buffer with its sub-buffers and images, a context's unawaited commands, or the
    /// memory that it keeps.
    Usage,
    /// The driver's call for a fill, during which the driver may call back.
    Filling,
    /// The size of a context's memory objects.
    Footprint,
    /// The futures and closures that wait for one event.
    Listeners,
    /// Everything else. No lock is taken under one of these, so a driver's callback may take one.
    Leaf,
}

#[derive(Debug)]
pub(crate) struct Mutex<T>(Rank, sync::Mutex<T>);

#[derive(Debug)]
pub(crate) struct RwLock<T>(Rank, sync::RwLock<T>);

pub(crate) struct Guard<G>(G, Taken);

impl<T> Mutex<T> {
    pub const fn new(rank: Rank, value: T) -> Self {
        Self(rank, sync::Mutex::new(value))
    }

    #[inline]
    pub fn lock(&self) -> Guard<MutexGuard<'_, T>> {
        let taken = Taken::new(self.0);
        Guard(self.1.lock().unwrap_or_else(PoisonError::into_inner), taken)
    }

    /// Locks once `is_ready` holds, or once `patience` has passed.
    pub fn lock_when(
        &self,
        changed: &Condvar,
        patience: Option<Duration>,
        is_ready: impl Fn(&T) -> bool,
    ) -> Guard<MutexGuard<'_, T>> {
        let (Guard(guard, taken), must_wait) = (self.lock(), |value: &mut T| !is_ready(value));
        let guard = match patience {
            None => changed.wait_while(guard, must_wait).unwrap_or_else(PoisonError::into_inner),
            Some(patience) => {
                let woken = changed.wait_timeout_while(guard, patience, must_wait);
                woken.unwrap_or_else(PoisonError::into_inner).0
            }
        };
        Guard(guard, taken)
    }
}

impl<T> RwLock<T> {
    pub const fn new(rank: Rank, value: T) -> Self {
        Self(rank, sync::RwLock::new(value))
    }

    #[inline(always)]
    pub fn read(&self) -> Guard<RwLockReadGuard<'_, T>> {
        let taken = Taken::new(self.0);
        Guard(self.1.read().unwrap_or_else(PoisonError::into_inner), taken)
    }

    #[inline]
    pub fn write(&self) -> Guard<RwLockWriteGuard<'_, T>> {
        let taken = Taken::new(self.0);
        Guard(self.1.write().unwrap_or_else(PoisonError::into_inner), taken)
    }
}

impl<G: Deref> Deref for Guard<G> {
    type Target = G::Target;

    #[inline]
    fn deref(&self) -> &G::Target {
        &self.0
    }
}

impl<G: DerefMut> DerefMut for Guard<G> {
    #[inline]
    fn deref_mut(&mut self) -> &mut G::Target {
        &mut self.0
    }
}

thread_local!(static HELD_RANKS: Cell<u32> = const { Cell::new(0) });

/// With debug assertions, notes for as long as it lives that this thread holds a lock of some rank.
struct Taken(#[cfg(debug_assertions)] Rank);

impl Taken {
    fn new(rank: Rank) -> Self {
        if cfg!(debug_assertions) {
            let (held, bit) = (HELD_RANKS.get(), 1 << rank as u32);
            assert!(held < bit, "a lock of rank {rank:?} is taken under the ranks {held:#b}");
            HELD_RANKS.set(held | bit);
        }
        Self(
            #[cfg(debug_assertions)]
            rank,
        )
    }
}

#[cfg(debug_assertions)]
impl Drop for Taken {
    fn drop(&mut self) {
        HELD_RANKS.set(HELD_RANKS.get() & !(1 << self.0 as u32));
    }
}

#[test]
#[cfg(debug_assertions)]
#[should_panic = "rank Order"]
fn a_lock_out_of_order_is_caught() {
    let [order, usage] = [Rank::Order, Rank::Usage].map(|rank| Mutex::new(rank, ()));
    drop((order.lock(), usage.lock()));
    let _breach = (usage.lock(), order.lock());
}
