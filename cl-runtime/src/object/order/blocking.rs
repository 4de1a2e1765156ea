//! Whether a drop on this thread may make a call that can block: a release, or the wait that ends a
//! context.

use std::cell::Cell;

thread_local!(static MAY_BLOCK: Cell<bool> = const { Cell::new(true) });

pub(in crate::object) fn may_block() -> bool {
    MAY_BLOCK.get()
}

/// What `work` drops leaves its waiting to the clean-up thread.
pub(in crate::object) fn without_blocking<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            MAY_BLOCK.set(self.0);
        }
    }

    let _restore = Restore(MAY_BLOCK.replace(false));
    work()
}
