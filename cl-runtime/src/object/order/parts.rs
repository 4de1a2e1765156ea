//! Ranges of one storage's bytes, and a set that finds those which overlap a given one.

use std::collections::BTreeSet;

/// A range of bytes that is not empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

/// Many parts, which may overlap each other.
///
/// Parts of about one length are sorted together. A search then knows how far before its own start
/// such a part can begin, so a buffer's thousands of sub-buffers are not all visited.
#[derive(Debug, Default)]
pub(super) struct PartSet(BTreeSet<Key>);

impl PartSet {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn insert(&mut self, part: Part) {
        self.0.insert(part.key());
    }

    pub fn remove(&mut self, part: Part) {
        self.0.remove(&part.key());
    }

    /// Any one of the parts.
    pub fn first(&self) -> Option<Part> {
        self.0.first().map(|(_, part)| *part)
    }

    pub fn overlapping(&self, part: Part) -> Vec<Part> {
        let at = |longest, start| self.0.range((longest, Part { start, end: 0 })..);
        let (mut found, mut class) = (Vec::new(), at(0, 0).next());
        while let Some(&(longest, _)) = class {
            for &(length, other) in at(longest, part.start.saturating_sub(longest)) {
                if length > longest || other.start >= part.end {
                    break;
                } else if other.overlaps(part) {
                    found.push(other);
                }
            }
            class = longest.checked_add(1).and_then(|longer| at(longer, 0).next());
        }
        found
    }
}

#[test]
fn a_search_finds_the_parts_that_overlap_and_no_others() {
    let short = (0..24).flat_map(|start| (start + 1..24).map(move |end| Part { start, end }));
    let all = Vec::from_iter(short.chain([Part { start: 0, end: usize::MAX }]));
    let mut set = PartSet::default();
    all.iter().for_each(|part| set.insert(*part));
    for part in &all {
        let mut found = set.overlapping(*part);
        let mut expected = Vec::from_iter(all.iter().copied().filter(|it| it.overlaps(*part)));
        found.sort();
        expected.sort();
        assert_eq!(found, expected);
    }
}
