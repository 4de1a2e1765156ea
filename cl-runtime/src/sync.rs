//! Locks that have a rank, and ignore poison: none guards data that a panic could leave
//! half-changed, and `Drop` must not panic.

use std::ops::{Deref, DerefMut};
use std::sync::{self, Condvar, MutexGuard, PoisonError, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

/// A thread takes only locks of a later rank than all that it holds. `object::order` says what each
/// guards, and the feature `__check-lock-order` panics on a breach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Kernel,
    Sources,
    Observers,
    QueueLog,
    Recorders,
    Ledger,
    Contexts,
    QueueTurn,
    Order,
    Usage,
    Footprint,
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

/// Notes for as long as it lives that this thread holds a lock of some rank.
struct Taken(#[cfg(feature = "__check-lock-order")] u32);

#[cfg(not(feature = "__check-lock-order"))]
impl Taken {
    #[inline]
    fn new(_: Rank) -> Self {
        Self()
    }
}

#[cfg(feature = "__check-lock-order")]
mod check {
    use std::cell::Cell;

    use super::{Rank, Taken};

    thread_local!(static RANKS: Cell<u32> = const { Cell::new(0) });

    impl Taken {
        pub(super) fn new(rank: Rank) -> Self {
            let (ranks, bit) = (RANKS.get(), 1 << rank as u32);
            assert!(ranks < bit, "a lock of rank {rank:?} is taken under the ranks {ranks:#b}");
            RANKS.set(ranks | bit);
            Self(bit)
        }
    }

    impl Drop for Taken {
        fn drop(&mut self) {
            RANKS.set(RANKS.get() & !self.0);
        }
    }

    #[test]
    #[should_panic = "rank Order"]
    fn a_lock_out_of_order_is_caught() {
        let [order, usage] = [Rank::Order, Rank::Usage].map(|rank| super::Mutex::new(rank, ()));
        drop((order.lock(), usage.lock()));
        let _breach = (usage.lock(), order.lock());
    }
}
