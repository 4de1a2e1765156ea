//! One lock around each call of a driver that has `Fault::NotThreadSafe`.
//!
//! A process may use such a driver beside others, whose calls must not take the lock. Every handle
//! starts with the address of its driver's dispatch table, which tells them apart.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Raw;

/// The dispatch tables of the drivers that need the lock, and then zeros.
static TABLES: [AtomicUsize; 8] = [const { AtomicUsize::new(0) }; 8];

/// The lock has no rank: any lock may be held around a call, and a callback inside one takes a `Leaf`.
static LOCK: Mutex<()> = Mutex::new(());

thread_local!(static HAS_LOCK: Cell<bool> = const { Cell::new(false) });

/// Keeps other threads out of the driver until it is dropped.
pub(crate) struct Turn(ManuallyDrop<MutexGuard<'static, ()>>);

impl Drop for Turn {
    /// Out of line, so that a call of any other driver pays for one branch.
    #[cold]
    #[inline(never)]
    fn drop(&mut self) {
        HAS_LOCK.set(false);
        // SAFETY: the guard is not used again.
        unsafe { ManuallyDrop::drop(&mut self.0) };
    }
}

/// Makes all later calls of the handle's driver take turns.
///
/// # Safety
/// The handle is alive, and its driver gives its handles a dispatch table.
pub(crate) unsafe fn serialise_driver_of(handle: Raw) {
    // SAFETY: as the caller promises.
    let table = unsafe { handle.0.cast::<usize>().read() };
    let takes_it = |slot: &AtomicUsize| {
        let found = slot.compare_exchange(0, table, Ordering::SeqCst, Ordering::SeqCst);
        found.is_ok() || found == Err(table)
    };
    TABLES.iter().any(takes_it);
}

/// Waits until no other thread is in the handle's driver, if that driver needs it.
///
/// # Safety
/// The handle is null, or alive and from our loader.
#[inline(always)]
pub(crate) unsafe fn turn_for(handle: Raw) -> Option<Turn> {
    // SAFETY: as the caller promises.
    if TABLES[0].load(Ordering::Relaxed) == 0 { None } else { unsafe { look_up(handle) } }
}

#[cold]
unsafe fn look_up(handle: Raw) -> Option<Turn> {
    // SAFETY: as for `turn_for`. One of the loader's drivers has tables, so all of them have.
    let table = *unsafe { handle.0.cast::<usize>().as_ref() }?;
    let is_listed = TABLES.iter().any(|slot| slot.load(Ordering::Relaxed) == table);
    // Another binding's callback, which runs inside our call, may call us again.
    (is_listed && !HAS_LOCK.replace(true))
        .then(|| Turn(ManuallyDrop::new(LOCK.lock().unwrap_or_else(PoisonError::into_inner))))
}
