//! Ranges of one storage's bytes, and a map that finds those which overlap a given one.

use std::collections::BTreeMap;
use std::iter;

/// A range of bytes that is not empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Part {
    pub start: usize,
    pub end: usize,
}

impl Part {
    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    pub fn covers(self, other: Self) -> bool {
        self.with(other) == self
    }

    /// The shortest part that covers both.
    pub fn with(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    fn key(self) -> Key {
        (usize::MAX >> (self.end - self.start).max(1).leading_zeros(), self)
    }
}

/// A part, behind the longest length that has as many binary digits as its own.
type Key = (usize, Part);

/// A value for each of many parts, which may overlap each other.
///
/// Parts of about one length are sorted together. A search then knows how far before its own start
/// such a part can begin, so a buffer's thousands of sub-buffers are not all visited.
#[derive(Debug)]
pub(super) struct PartMap<V>(BTreeMap<Key, V>);

impl<V> Default for PartMap<V> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<V> PartMap<V> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The part's value, which is made if it has none.
    pub fn entry(&mut self, part: Part) -> &mut V
    where
        V: Default,
    {
        self.0.entry(part.key()).or_default()
    }

    pub fn remove(&mut self, part: Part) {
        self.0.remove(&part.key());
    }

    /// Any one of its parts.
    pub fn first(&self) -> Option<Part> {
        self.0.keys().next().map(|(_, part)| *part)
    }

    pub fn overlapping(&self, part: Part) -> impl Iterator<Item = Part> {
        let at = |longest, start| (longest, Part { start, end: 0 });
        let class_from = move |length| Some(self.0.range(at(length, 0)..).next()?.0.0);
        let classes = iter::successors(class_from(0), move |last| class_from(last.checked_add(1)?));
        let nearby = classes.flat_map(move |longest| {
            self.0.range(at(longest, part.start.saturating_sub(longest))..at(longest, part.end))
        });
        nearby.map(|((_, other), _)| *other).filter(move |other| other.overlaps(part))
    }
}

#[test]
fn a_search_finds_the_parts_that_overlap_and_no_others() {
    let short = (0..24).flat_map(|start| (start + 1..24).map(move |end| Part { start, end }));
    let all = Vec::from_iter(short.chain([Part { start: 0, end: usize::MAX }]));
    let mut map = PartMap::<()>::default();
    all.iter().for_each(|part| *map.entry(*part));
    for part in &all {
        let mut found = Vec::from_iter(map.overlapping(*part));
        let mut expected = Vec::from_iter(all.iter().copied().filter(|it| it.overlaps(*part)));
        found.sort();
        expected.sort();
        assert_eq!(found, expected);
    }
}
