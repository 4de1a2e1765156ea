use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};

/// Names a gate, a node or a queue. Later ones are greater, and none is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Id(pub u64);

impl Id {
    pub fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Ids in their order. They come at the newest end, and most leave at one of the ends, so a deque
/// serves as well as a `BTreeSet` and takes a fraction of its time to compile.
#[derive(Debug, Default)]
pub(super) struct IdSet(VecDeque<Id>);

impl IdSet {
    pub fn insert(&mut self, id: Id) {
        if let Err(index) = self.0.binary_search(&id) {
            self.0.insert(index, id);
        }
    }

    pub fn remove(&mut self, id: Id) {
        if let Ok(index) = self.0.binary_search(&id) {
            self.0.remove(index);
        }
    }

    pub fn contains(&self, id: Id) -> bool {
        self.0.binary_search(&id).is_ok()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn oldest(&self) -> Option<Id> {
        self.0.front().copied()
    }

    pub fn newest(&self) -> Option<Id> {
        self.0.back().copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = Id> {
        self.since(Id(0))
    }

    /// The ids from `first` on, oldest first.
    pub fn since(&self, first: Id) -> impl Iterator<Item = Id> {
        let (Ok(start) | Err(start)) = self.0.binary_search(&first);
        (start..self.0.len()).map(|index| self.0[index])
    }
}
