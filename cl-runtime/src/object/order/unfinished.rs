//! Counts work that has been left to another thread, so that its end can be waited for.

use std::collections::BTreeSet;
use std::sync::{Arc, Condvar};

use super::id::Id;
use crate::sync::{Mutex, Rank};

pub(super) struct Unfinished {
    tickets: Mutex<BTreeSet<Id>>,
    changed: Condvar,
}

/// Stands for one piece of work, which is finished when the ticket is dropped.
pub(super) struct Ticket(Arc<Unfinished>, Id);

impl Default for Unfinished {
    fn default() -> Self {
        Self { tickets: Mutex::new(Rank::Leaf, BTreeSet::new()), changed: Condvar::new() }
    }
}

impl Unfinished {
    pub fn ticket(self: &Arc<Self>) -> Ticket {
        let id = Id::next();
        self.tickets.lock().insert(id);
        Ticket(Arc::clone(self), id)
    }

    /// Waits for all work, also for work that is added meanwhile.
    pub fn wait(&self) {
        drop(self.tickets.lock_when(&self.changed, None, BTreeSet::is_empty));
    }

    /// Waits for the work that there is now.
    pub fn wait_for_present(&self) {
        let newest = Id::next();
        let is_done = |tickets: &BTreeSet<Id>| tickets.first().is_none_or(|it| *it > newest);
        drop(self.tickets.lock_when(&self.changed, None, is_done));
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.0.tickets.lock().remove(&self.1);
        self.0.changed.notify_all();
    }
}

/// A ticket that this thread waits for when it ends, because of `Fault::ExitCrashes`.
///
/// A context's last drop waits for its clean-ups, but a context in a `static` is never dropped. The
/// main thread's locals are destroyed before any of the driver's exit handlers run. Windows needs no
/// ticket, since it stops all other threads first.
pub(super) fn ticket_of_this_thread() -> Option<Ticket> {
    struct AtThreadEnd {
        work: Arc<Unfinished>,
        process: u32,
    }

    impl Drop for AtThreadEnd {
        fn drop(&mut self) {
            // The child of a fork has none of the threads that would do the work.
            if self.process == std::process::id() {
                self.work.wait();
            }
        }
    }

    thread_local! {
        static END: AtThreadEnd = AtThreadEnd { work: Arc::default(), process: std::process::id() };
    }
    cfg!(unix).then(|| END.try_with(|end| end.work.ticket()).ok()).flatten()
}
