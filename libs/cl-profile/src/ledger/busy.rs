//! How long a device was busy, with overlapping commands counted once.
//!
//! Commands arrive out of order, because each queue is collected on its own. So stretches of time
//! are kept, and sorted and joined now and then. To bound memory, the oldest are folded together,
//! gaps and all. Only a late command that covers a part of a folded stretch makes the sum inexact.

const MAX_STRETCHES: usize = 1 << 16;

#[derive(Clone, Debug, Default)]
pub(super) struct BusyTime {
    stretches: Vec<Stretch>,
    is_estimate: bool,
}

#[derive(Clone, Copy, Debug)]
struct Stretch {
    start: u64,
    end: u64,
    /// The length of the gaps that were folded into this stretch.
    idle: u64,
}

/// Nanoseconds between the first start and the last end.
#[derive(Debug, PartialEq)]
pub(super) struct Usage {
    pub busy: u64,
    pub idle: u64,
    pub is_estimate: bool,
}

impl BusyTime {
    pub fn add(&mut self, start: u64, end: u64) {
        self.stretches.push(Stretch { start, end, idle: 0 });
        if self.stretches.len() >= MAX_STRETCHES {
            self.join_overlapping();
            self.fold_oldest();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.stretches.is_empty()
    }

    pub fn usage(&self) -> Option<Usage> {
        let mut joined = self.clone();
        joined.join_overlapping();
        let whole = joined.stretches.into_iter().reduce(Stretch::folded_with)?;
        let busy = whole.end - whole.start - whole.idle;
        Some(Usage { busy, idle: whole.idle, is_estimate: joined.is_estimate })
    }

    fn join_overlapping(&mut self) {
        self.stretches.sort_by_key(|stretch| stretch.start);
        self.stretches.dedup_by(|later, earlier| {
            if later.start >= earlier.end {
                return false;
            }
            let overlap = later.end.min(earlier.end) - later.start;
            let [(left, is_exact), (right, is_also_exact)] =
                [*earlier, *later].map(|stretch| stretch.idle_outside(overlap));
            self.is_estimate |= !(is_exact && is_also_exact);
            (earlier.end, earlier.idle) = (earlier.end.max(later.end), left + right);
            true
        });
    }

    /// Keeps the newest half as it is, and folds the rest eight to one.
    fn fold_oldest(&mut self) {
        let old = self.stretches.len().saturating_sub(MAX_STRETCHES / 2);
        let fold = |group: &[Stretch]| group.iter().copied().reduce(Stretch::folded_with);
        let folded: Vec<_> = self.stretches[..old].chunks(8).filter_map(fold).collect();
        self.stretches.splice(..old, folded);
    }
}

impl Stretch {
    fn folded_with(self, later: Self) -> Self {
        Self { end: later.end, idle: self.idle + (later.start - self.end) + later.idle, ..self }
    }

    /// The idle time that remains when `covered` of the stretch turns out busy, and whether that is exact.
    fn idle_outside(self, covered: u64) -> (u64, bool) {
        let length = self.end - self.start;
        let rest = u128::from(self.idle) * u128::from(length - covered) / u128::from(length.max(1));
        (rest as u64, self.idle == 0 || covered == 0 || covered == length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlaps_count_once_in_any_order() {
        let mut time = BusyTime::default();
        assert_eq!(time.usage(), None);
        for (start, end) in [(50, 60), (10, 20), (15, 30), (16, 17), (30, 35), (40, 40)] {
            time.add(start, end);
        }
        assert_eq!(time.usage(), Some(Usage { busy: 35, idle: 15, is_estimate: false }));
    }

    #[test]
    fn folding_keeps_the_sum_and_a_late_overlap_is_marked() {
        let mut time = BusyTime::default();
        (0..1_000_000).for_each(|index| time.add(10 * index, 10 * index + 3));
        assert!(time.stretches.len() < MAX_STRETCHES);
        assert_eq!(
            time.usage(),
            Some(Usage { busy: 3_000_000, idle: 6_999_993, is_estimate: false })
        );

        time.add(1_000_005, 2_000_005);
        let Usage { busy, is_estimate, .. } = time.usage().unwrap();
        assert!(is_estimate && busy.abs_diff(3_700_000) < 37_000, "{busy}");
    }
}
