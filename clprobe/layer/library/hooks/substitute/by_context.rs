//! Keeps our objects for as long as the program keeps their context.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::driver::Handle;
use crate::system::lock;

/// Dropping a value calls the driver, which must not happen under the lock.
pub struct ByContext<K, V>(Mutex<BTreeMap<Handle, BTreeMap<K, V>>>);

impl<K: Ord, V: Clone> ByContext<K, V> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn get(&self, context: Handle, key: &K) -> Option<V> {
        lock(&self.0).get(&context)?.get(key).cloned()
    }

    /// Keeps a clone of `value`, unless another thread has been first. Returns the one that is kept.
    pub fn keep(&self, context: Handle, key: K, value: &V) -> V {
        lock(&self.0)
            .entry(context)
            .or_default()
            .entry(key)
            .or_insert_with(|| value.clone())
            .clone()
    }

    /// Gives up our objects in a context that the program has let go of, so that the driver can end it.
    pub fn forget(&self, context: Handle) {
        let ended = lock(&self.0).remove(&context);
        drop(ended);
    }
}
