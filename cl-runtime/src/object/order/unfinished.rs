//! Counts work that has been left to another thread, so that its end can be waited for.

use std::sync::{Arc, Condvar};
use std::time::Duration;

use super::id::{Id, IdSet};
use crate::sync::{Mutex, Rank};

pub(super) struct Unfinished {
    tickets: Mutex<IdSet>,
    changed: Condvar,
}

/// Stands for one piece of work, which is finished when the ticket is dropped.
pub(in crate::object) struct Ticket(Arc<Unfinished>, Id);

impl Default for Unfinished {
    fn default() -> Self {
        Self { tickets: Mutex::new(Rank::Leaf, IdSet::default()), changed: Condvar::new() }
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
        drop(self.tickets.lock_when(&self.changed, None, IdSet::is_empty));
    }

    /// Waits for the work that there is now, or until `patience` has passed.
    pub fn wait_for_present(&self, patience: Option<Duration>) {
        let newest = Id::next();
        let is_done = |tickets: &IdSet| tickets.oldest().is_none_or(|it| it > newest);
        drop(self.tickets.lock_when(&self.changed, patience, is_done));
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.0.tickets.lock().remove(self.1);
        self.0.changed.notify_all();
    }
}
