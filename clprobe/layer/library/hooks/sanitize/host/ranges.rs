//! Sets of bytes.

use std::ops::Range;

/// A region with more separate rows than this is taken as one range, which is then only a guess.
const MAX_ROWS: usize = 1 << 14;

/// Ranges in rising order, of which none is empty and no two meet.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ranges(Vec<Range<usize>>);

impl From<Range<usize>> for Ranges {
    fn from(range: Range<usize>) -> Self {
        Self::from_iter([range])
    }
}

impl FromIterator<Range<usize>> for Ranges {
    fn from_iter<I: IntoIterator<Item = Range<usize>>>(ranges: I) -> Self {
        let mut ranges = Vec::from_iter(ranges.into_iter().filter(|it| !it.is_empty()));
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let is_joined = next.start <= kept.end;
            kept.end = if is_joined { kept.end.max(next.end) } else { kept.end };
            is_joined
        });
        Self(ranges)
    }
}

impl Ranges {
    pub fn as_slice(&self) -> &[Range<usize>] {
        &self.0
    }

    /// The first run of bytes that both sets have.
    pub fn first_shared(&self, other: &Self) -> Option<Range<usize>> {
        let (few, many) = if self.0.len() <= other.0.len() { (self, other) } else { (other, self) };
        few.0.iter().find_map(|range| {
            let next = many.first_ending_after(range.start)?;
            Some(next.start.max(range.start)..next.end.min(range.end)).filter(|it| !it.is_empty())
        })
    }

    pub fn covers(&self, other: &Self) -> bool {
        other.0.iter().all(|range| {
            let own = self.first_ending_after(range.start);
            own.is_some_and(|own| own.start <= range.start && range.end <= own.end)
        })
    }

    /// Adds the bytes of `other`. Gaps are then filled until at most `most` ranges are left.
    pub fn grow(&mut self, other: &Self, most: usize) {
        *self = self.0.iter().chain(&other.0).cloned().collect();
        while self.0.len() > most.max(1) {
            let hull = |pair: &[Range<usize>]| Some(pair.first()?.start..pair.last()?.end);
            self.0 = self.0.chunks(2).filter_map(hull).collect();
        }
    }

    fn first_ending_after(&self, byte: usize) -> Option<&Range<usize>> {
        self.0.get(self.0.partition_point(|range| range.end <= byte))
    }
}

/// The bytes that a command names.
#[derive(Clone)]
pub struct Region {
    pub bytes: Ranges,
    /// Whether the command touches all of `bytes`, and not only may.
    pub is_exact: bool,
}

impl Region {
    pub fn run(start: usize, len: usize) -> Self {
        Self { bytes: (start..start.saturating_add(len)).into(), is_exact: true }
    }

    pub fn guess(range: Range<usize>) -> Self {
        Self { bytes: range.into(), is_exact: false }
    }

    /// A box in the memory at `base`. The first of the three numbers counts bytes, and a pitch of 0
    /// means that rows or slices have no gaps. The driver may yet refuse these numbers.
    pub fn rect(base: usize, origin: [usize; 3], size: [usize; 3], pitches: [usize; 2]) -> Self {
        let ([width, rows, slices], [row, slice]) = (size, pitches);
        let row = if row == 0 { width } else { row };
        let slice = if slice == 0 { row.saturating_mul(rows) } else { slice };
        let step = |from: usize, [x, y, z]: [usize; 3]| {
            let steps = [x, y.saturating_mul(row), z.saturating_mul(slice)];
            steps.into_iter().fold(from, usize::saturating_add)
        };
        let start = step(base, origin);
        let end = step(start, [width, rows.saturating_sub(1), slices.saturating_sub(1)]);
        if size.contains(&0) || end - start == width.saturating_mul(rows).saturating_mul(slices) {
            return Self::run(start, if size.contains(&0) { 0 } else { end - start });
        } else if rows.saturating_mul(slices) > MAX_ROWS {
            return Self::guess(start..end);
        }
        let places = (0..slices).flat_map(|z| (0..rows).map(move |y| (y, z)));
        let bytes = places.map(|(y, z)| step(start, [0, y, z])..step(start, [width, y, z]));
        Self { bytes: bytes.collect(), is_exact: true }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rect_has_its_rows_and_not_the_gaps_between_them() {
        let left = Region::rect(100, [0, 1, 0], [4, 2, 2], [10, 50]).bytes;
        assert_eq!(left.as_slice(), [110..114, 120..124, 160..164, 170..174]);
        let right = Region::rect(100, [4, 0, 0], [6, 5, 2], [10, 0]).bytes;
        assert_eq!(left.first_shared(&right), None);
        assert_eq!(left.first_shared(&(114..163).into()), Some(120..124));
        assert!(Ranges::from(110..174).covers(&left) && !left.covers(&(110..115).into()));
        assert!(Region::rect(0, [0; 3], [4, 1 << 30, 1], [0, 0]).is_exact);
        assert!(!Region::rect(0, [usize::MAX / 2, 0, 0], [4, usize::MAX, 9], [8, 0]).is_exact);
    }

    #[test]
    fn a_set_that_is_cut_down_loses_no_byte() {
        let (many, mut few) =
            (Ranges::from_iter((0..99).map(|it| it * 3..it * 3 + 1)), Ranges::default());
        few.grow(&many, 10);
        assert!(few.as_slice().len() <= 10 && few.covers(&many));
    }
}
