//! The saves that are under way in this process, and the waits for them.

use std::num::NonZero;
use std::sync::{Condvar, OnceLock};
use std::{process, thread};

use blake3::Hash;

use crate::object::order::{Ticket, ticket_for_save};
use crate::sync::{Mutex, Rank};

static KEYS: Mutex<Vec<Hash>> = Mutex::new(Rank::Leaf, Vec::new());
static ONE_ENDED: Condvar = Condvar::new();

/// The process that has the saves' threads, which the child of a fork does not.
static OWNER: OnceLock<u32> = OnceLock::new();

/// One save, which counts as under way until this is dropped.
pub(super) struct UnderWay {
    key: Hash,
    /// A short program that never drops its `Program` would otherwise never get an entry.
    _delays_exit: Ticket,
}

impl UnderWay {
    /// `None` if this key is being saved already. Each save keeps a core busy, so this waits while
    /// there are as many as cores.
    pub fn begin(key: Hash) -> Option<Self> {
        let _delays_exit = ticket_for_save();
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let mut keys = KEYS.lock_when(&ONE_ENDED, None, |it| it.len() < cores || it.contains(&key));
        (!keys.contains(&key)).then(|| {
            keys.push(key);
            Self { key, _delays_exit }
        })
    }
}

impl Drop for UnderWay {
    fn drop(&mut self) {
        KEYS.lock().retain(|key| *key != self.key);
        ONE_ENDED.notify_all();
    }
}

/// False in the child of a fork, where the parent's saves would never end.
pub(super) fn are_possible() -> bool {
    *OWNER.get_or_init(process::id) == process::id()
}

pub(super) fn wait_for(key: &Hash) {
    if are_possible() {
        drop(KEYS.lock_when(&ONE_ENDED, None, |keys| !keys.contains(key)));
    }
}
