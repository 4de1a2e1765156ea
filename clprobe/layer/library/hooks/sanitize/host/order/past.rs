//! A set of commands, in bounded memory.

/// The commands and user events of a process are numbered from 0.
pub type Id = u64;

/// How many of the latest commands are told apart. An older one counts as ordered before all others.
pub const WINDOW: usize = 4096;

/// The window need not start at a word's first bit.
const MAX_WORDS: u64 = WINDOW as u64 / 64 + 1;

/// The commands that end before some moment. The set may gain commands that have left the window.
#[derive(Clone, Default)]
pub struct Past {
    /// The number of words before `words`. Those are taken to be full, so with one in-order queue the
    /// set needs one word.
    full_words: u64,
    words: Vec<u64>,
}

impl Past {
    pub fn all_below(end: Id) -> Self {
        Self { full_words: end / 64, words: vec![(1 << (end % 64)) - 1] }
    }

    pub fn contains(&self, id: Id) -> bool {
        self.word(id / 64) >> (id % 64) & 1 != 0
    }

    pub fn insert(&mut self, id: Id) {
        let bit = |index| if index == id / 64 { 1 << (id % 64) } else { 0 };
        self.add(0, id / 64 + 1, bit);
    }

    pub fn join(&mut self, other: &Self) {
        self.add(other.full_words, other.end(), |index| other.word(index));
    }

    /// Adds a set that has only full words before the index `start`, and only empty ones from `end` on.
    fn add(&mut self, start: u64, end: u64, other: impl Fn(u64) -> u64) {
        let (end, word) = (end.max(self.end()), |index| self.word(index) | other(index));
        let start = start.max(self.full_words).max(end.saturating_sub(MAX_WORDS));
        let full_words = (start..end).find(|index| word(*index) != u64::MAX).unwrap_or(end);
        *self = Self { full_words, words: (full_words..end).map(word).collect() };
    }

    fn end(&self) -> u64 {
        self.full_words + self.words.len() as u64
    }

    fn word(&self, index: u64) -> u64 {
        let Some(index) = index.checked_sub(self.full_words) else { return u64::MAX };
        usize::try_from(index).ok().and_then(|index| self.words.get(index)).copied().unwrap_or(0)
    }
}
