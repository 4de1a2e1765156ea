//! How one argument's memory differs from what it should be.

use std::hash::{BuildHasher, RandomState};

use serde::{Deserialize, Serialize};

use super::element::{Element, Field, Number};
use super::scan::Scan;
use super::tolerance::{Excused, Fit, Limits, Tolerance};

/// What one argument's memory should hold after a launch. The slices are of equal length.
#[derive(Clone, Copy)]
pub struct Expectation<'a> {
    pub element: &'a Element,
    pub tolerances: &'a [Tolerance],
    /// The memory before the launch.
    pub start: &'a [u8],
    pub expected: &'a [u8],
}

/// Numbers that are not equal. With a `count` of 0, all are within the tolerance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub argument: usize,
    pub name: Option<String>,
    /// The type that the memory was compared as.
    #[serde(rename = "type")]
    pub element: String,
    pub elements: usize,
    /// How many elements are wrong.
    pub count: usize,
    /// How many of the wrong elements have a number that the launch should have written, and did not.
    pub unwritten: usize,
    /// How many elements have an error that is small only beside their field's typical result, or beside
    /// the number that a small step is added to. They
    /// are among the wrong ones if there are more than a few.
    pub excused: usize,
    /// Whether the memory has the right elements in another order.
    pub is_rearranged: bool,
    pub first_index: Option<usize>,
    /// The lane or field of that element's first wrong number, such as `.velocity.x`.
    pub field: Option<String>,
    pub expected: Option<String>,
    pub found: Option<String>,
    /// Whether that number is a whole one.
    pub is_whole: bool,
    /// `None` if only one side is finite. Numbers that were not written do not count.
    pub largest_error: Option<f64>,
    /// The largest error of a floating-point number, as a share of that number. Zeros do not count.
    pub largest_relative_error: Option<f64>,
}

/// A number that is not the expected one.
pub(super) struct Mismatch {
    pub at: usize,
    pub expected: Number,
    pub found: Number,
    pub fit: Fit,
    /// Whether the memory still holds what it held before the launch.
    pub is_untouched: bool,
}

/// The worst that is known of an element.
#[derive(Clone, Copy, Default)]
struct Marks {
    is_wrong: bool,
    is_unwritten: bool,
    is_excused: bool,
}

impl<'a> Expectation<'a> {
    /// `None` if each number in `found` equals the expected one.
    pub fn difference(&self, found: &[u8]) -> Option<Difference> {
        if self.expected == found {
            return None;
        }
        let size = self.element.size;
        let (elements, mut marks) = (found.len().div_ceil(size), Vec::new());
        let (mut first, mut has_any) = (None::<(&Field, Mismatch)>, false);
        let (mut largest, mut largest_relative) = (0.0f64, 0.0f64);
        let (mut wrong, mut unwritten, mut excused) = (0, 0, 0);
        for field in &self.element.fields {
            let scan = self.scan(field, found);
            has_any |= scan.largest > 0.0;
            largest = largest.max(scan.largest);
            largest_relative = largest_relative.max(scan.largest_relative);
            if scan.doubtful.is_empty() {
                continue;
            }
            marks.resize(elements, Marks::default());
            let limits = self.limits_among(field, scan.changed);
            let mismatches = || self.mismatches(field, &limits, &scan, found);
            let is_wrong = rule_for(mismatches(), scan.changed);
            for it in mismatches() {
                let (marks, is_wrong) = (&mut marks[it.at / size], is_wrong(&it));
                let earlier = *marks;
                has_any = true;
                marks.is_wrong |= is_wrong;
                marks.is_unwritten |= is_wrong && it.is_untouched;
                marks.is_excused |= matches!(it.fit, Fit::Excused(_));
                wrong += usize::from(marks.is_wrong != earlier.is_wrong);
                unwritten += usize::from(marks.is_unwritten != earlier.is_unwritten);
                excused += usize::from(marks.is_excused != earlier.is_excused);
                if !(is_wrong && it.is_untouched) {
                    let error = it.expected.distance(it.found);
                    largest = largest.max(error);
                    if let Number::Real(real) = it.expected
                        && real != 0.0
                    {
                        largest_relative = largest_relative.max(error / real.abs());
                    }
                }
                if is_wrong && first.as_ref().is_none_or(|(_, first)| it.at < first.at) {
                    first = Some((field, it));
                }
            }
        }
        let known = |error: f64| (error.is_finite() && error > 0.0).then_some(error);
        let first = first.as_ref();
        has_any.then(|| Difference {
            element: self.element.name.clone(),
            elements,
            count: wrong,
            unwritten,
            excused,
            is_rearranged: first.is_some() && self.is_rearranged_in(found),
            first_index: first.map(|(_, it)| it.at / size),
            field: first.map(|(field, _)| field.path.clone()).filter(|path| !path.is_empty()),
            expected: first.map(|(field, it)| field.show(it.expected)),
            found: first.map(|(field, it)| field.show(it.found)),
            is_whole: first.is_some_and(|(field, _)| !field.scalar.is_float()),
            largest_error: known(largest),
            largest_relative_error: known(largest_relative),
            ..Difference::default()
        })
    }

    /// Whether the launch changes any number, so that a kernel that does nothing would be caught.
    pub fn has_changes(&self) -> bool {
        self.start != self.expected
            && self.element.fields.iter().any(|field| self.changed(field).next().is_some())
    }

    /// The first number of the element at `index`, as it should be.
    pub fn first_number(&self, index: usize) -> f64 {
        let field = self.element.fields.iter().find(|it| !it.offsets.is_empty());
        match field.map(|it| it.read(self.expected, index * self.element.size + it.offsets[0])) {
            Some(Number::Real(real)) => real,
            Some(Number::Whole(whole)) => whole as f64,
            None => 0.0,
        }
    }

    /// The indices of the elements that are wrong, in no order and with repeats.
    pub fn wrong_elements(&self, found: &[u8]) -> Vec<usize> {
        let of_field = |field| {
            let scan = self.scan(field, found);
            let limits = self.limits_among(field, scan.changed);
            let is_wrong = rule_for(self.mismatches(field, &limits, &scan, found), scan.changed);
            let wrong = self.mismatches(field, &limits, &scan, found).filter(is_wrong);
            Vec::from_iter(wrong.map(|it| it.at / self.element.size))
        };
        self.element.fields.iter().flat_map(of_field).collect()
    }

    pub(super) fn places(&self, field: &Field) -> impl Iterator<Item = usize> + Clone {
        self.element.places(field, self.expected.len())
    }

    pub fn limits(&self, field: &Field) -> Limits {
        self.limits_among(field, self.scan(field, self.expected).changed)
    }

    /// The limits of a field of which the launch changes this many numbers.
    pub(super) fn limits_among(&self, field: &Field, changed: usize) -> Limits {
        Limits::new(field, self.tolerances, self.typical_result(field, changed))
    }

    pub(super) fn scan(&self, field: &Field, found: &[u8]) -> Scan {
        let limits = Limits::new(field, self.tolerances, 0.0);
        Scan::of(self.element, field, &limits, [self.start, self.expected, found])
    }

    /// The places at which the launch changes the field's number.
    fn changed(&self, field: &Field) -> impl Iterator<Item = usize> + Clone {
        self.places(field).filter(|at| differing(field, *at, self.start, self.expected).is_some())
    }

    /// Judges the numbers that a scan of `memory` has left in doubt.
    pub(super) fn mismatches(
        &self,
        field: &Field,
        limits: &Limits,
        scan: &Scan,
        memory: &[u8],
    ) -> impl Iterator<Item = Mismatch> {
        scan.doubtful.iter().filter_map(move |&at| {
            let (expected, found) = differing(field, at, self.expected, memory)?;
            let is_untouched = field.bytes(memory, at) == field.bytes(self.start, at);
            let fit = limits.judge_step(field.read(self.start, at), expected, found);
            Some(Mismatch { at, expected, found, fit, is_untouched })
        })
    }

    /// The median size of the `changed` numbers that the launch writes to a floating-point field.
    pub(super) fn typical_result(&self, field: &Field, changed: usize) -> f64 {
        const MOST_SAMPLES: usize = 1 << 12;
        if !field.scalar.is_float() || changed == 0 {
            return 0.0;
        }
        // An odd step does not keep to one column of a matrix.
        let (step, len) = ((changed / MOST_SAMPLES) | 1, self.expected.len());
        let place = |index: usize| {
            let count = field.offsets.len();
            index / count * self.element.size + field.offsets[index % count]
        };
        let places = (0..).step_by(step).map(place).take_while(|at| *at < len);
        let size_at = |at| match differing(field, at, self.expected, self.start)? {
            (Number::Real(real), _) if real.is_normal() => Some(real.abs()),
            _ => None,
        };
        let mut sizes = Vec::from_iter(places.filter_map(size_at));
        sizes.sort_unstable_by(f64::total_cmp);
        // Most may be a mark such as FLT_MAX, beside which any error would be small.
        sizes.dedup();
        sizes.get(sizes.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
    }

    /// A sum of the elements' hashes does not depend on their order.
    fn is_rearranged_in(&self, found: &[u8]) -> bool {
        let (hasher, size) = (RandomState::new(), self.element.size);
        let moved = self.expected.chunks(size).zip(found.chunks(size)).filter(|(a, b)| a != b);
        let balance = moved.map(|(a, b)| hasher.hash_one(a).wrapping_sub(hasher.hash_one(b)));
        balance.fold(0, u64::wrapping_add) == 0
    }
}

/// Which of a field's mismatches are wrong, if the launch changes `changed` of its numbers. Some are wrong
/// only if they are many.
fn rule_for<I: Iterator<Item = Mismatch>>(
    all: I,
    changed: usize,
) -> impl Fn(&Mismatch) -> bool + use<I> {
    let (mut excused, mut untouched) = (Excused::default(), 0);
    for Mismatch { fit, is_untouched, .. } in all {
        untouched += usize::from(is_untouched);
        if let Fit::Excused(factor) = fit {
            excused.add(factor);
        }
    }
    // A count may grow by less than its tolerance, and a step be as small as a rounding error.
    let (are_few, skips_most) = (excused.are_few(changed), untouched * 2 > changed);
    move |it| match it.fit {
        _ if it.is_untouched && skips_most => true,
        Fit::Within => false,
        Fit::Excused(_) => !are_few,
        Fit::Wrong => true,
    }
}

/// The field's numbers at one place in two memories, unless they are equal.
fn differing(field: &Field, at: usize, one: &[u8], other: &[u8]) -> Option<(Number, Number)> {
    let pair = (field.bytes(one, at) != field.bytes(other, at))
        .then(|| (field.read(one, at), field.read(other, at)))?;
    (pair.0.distance(pair.1) > 0.0).then_some(pair)
}

#[cfg(test)]
mod tests {
    use cl_runtime::bytemuck::{Pod, cast_slice};

    use super::*;

    fn compare<T: Pod>(name: &str, memories: [&[T]; 3], tolerances: &str) -> Option<Difference> {
        let [start, expected, found] = memories.map(cast_slice);
        let element = &Element::named(name).unwrap_or_else(Element::byte);
        let tolerances =
            &Vec::from_iter(tolerances.split_whitespace().map(|it| it.parse().unwrap()));
        Expectation { element, tolerances, start, expected }.difference(found)
    }

    #[test]
    fn a_difference_has_its_count_its_first_element_and_its_largest_error() {
        let (expected, found) = ([1.0f32, 2.0, 4.0, 4.0, 8.0, 8.0], [1.0, 2.0, 4.0, 5.0, 6.0, 8.5]);
        let it = compare("float2", [&[0.0; 6], &expected, &found], "").unwrap();
        assert_eq!((it.elements, it.count, it.first_index), (3, 2, Some(1)));
        assert_eq!([it.field, it.expected, it.found].map(Option::unwrap), [".y", "4.0", "5.0"]);
        assert_eq!((it.largest_error, it.largest_relative_error), (Some(2.0), Some(0.25)));
        assert_eq!(compare("float2", [&[0.0; 6], &expected, &found], "0.25").unwrap().count, 0);
    }

    #[test]
    fn a_sum_that_cancels_is_judged_by_the_other_results_and_not_by_untouched_memory() {
        let start = [0.0f32, 0.0, 0.0, 1e30, 1e30, 1e30, 1e30];
        let with_third = |third| [100.0, -90.0, third, 1e30, 1e30, 1e30, 1e30];
        let counts = |third| {
            let it = compare("float", [&start, &with_third(1e-6), &with_third(third)], "").unwrap();
            (it.count, it.excused)
        };
        assert_eq!([counts(-1e-4), counts(1e-2)], [(0, 1), (1, 0)]);
    }

    #[test]
    fn sums_in_another_order_pass() {
        let mut random = fastrand::Rng::with_seed(1);
        for (results, terms) in [(100, 64), (128, 1024), (4096, 256), (500, 2048)] {
            let (mut forward, mut backward) = (Vec::<f32>::new(), Vec::new());
            for _ in 0..results {
                let terms = Vec::from_iter((0..terms).map(|_| random.f32() * 2.0 - 1.0 / 0.999));
                forward.push(terms.iter().map(|it| it * 1.1).sum());
                backward.push(terms.iter().rev().map(|it| it * 1.1).sum());
            }
            let it = compare("float", [&vec![0.0; results], &forward, &backward], "").unwrap();
            assert!(it.count == 0 && (it.excused > 0 || results == 100), "{terms}: {it:?}");
        }
    }

    #[test]
    fn small_results_that_are_lost_fail_unless_they_are_very_few() {
        for (lost, wrong) in [(3, 0), (4, 4), (300, 300)] {
            let with_small =
                |small| (0..1000).map(move |at| if at < lost { small } else { at as f32 });
            let [expected, found] = [1e-9, 0.0].map(|small| Vec::from_iter(with_small(small)));
            let it = compare("float", [&[-1.0; 1000], &expected, &found], "").unwrap();
            assert_eq!((it.count, it.excused), (wrong, lost));
        }
    }

    #[test]
    fn a_lane_is_not_excused_by_the_other_lanes() {
        let with_w = |w| [1e11f32, 2e11, 3e11, w];
        assert_eq!(
            compare("float4", [&[0.0; 4], &with_w(1.0), &with_w(-999.0)], "").unwrap().count,
            1
        );
    }

    #[test]
    fn a_step_that_is_smaller_than_the_tolerance_must_still_be_made() {
        let (start, expected) = ([1e6f32; 4], [1e6 + 1.0; 4]);
        let skipped = compare("float", [&start, &expected, &start], "").unwrap();
        assert_eq!((skipped.count, skipped.unwritten), (4, 4));
        assert_eq!(compare("float", [&start, &expected, &[1e6 + 1.125; 4]], "").unwrap().count, 0);
        assert_eq!(compare("float", [&start, &expected, &[1e6 - 1.0; 4]], "").unwrap().count, 4);
        let one_dropped = [1e6, 1e6 + 1.0, 1e6 + 1.0, 1e6 + 1.0];
        assert_eq!(compare("float", [&start, &expected, &one_dropped], "").unwrap().count, 1);
    }

    #[test]
    fn a_mark_that_fills_most_of_the_results_hides_no_error() {
        let with_first = |first| [first, f32::MAX, f32::MAX, f32::MAX];
        let wrong = compare("float", [&[0.0; 4], &with_first(1.0), &with_first(-12345.0)], "");
        assert_eq!(wrong.unwrap().count, 1);
    }

    #[test]
    fn padding_the_sign_of_zero_and_the_sign_of_a_nan_are_no_difference() {
        let (expected, found) =
            ([0.0, f32::NAN, f32::INFINITY, 1.0], [-0.0, -f32::NAN, f32::INFINITY, 2.0]);
        assert_eq!(compare("float3", [&[0.0; 4], &expected, &found], "0"), None);
    }

    #[test]
    fn an_index_that_is_kept_in_a_nan_is_compared() {
        let with = |found: u32| compare("float", [&[0u32], &[!5], &[found]], "").map(|it| it.found);
        assert_eq!([with(!5), with(!0)], [None, Some(Some("NaN 0xffffffff".into()))]);
        assert_eq!(compare("float", [&[0u32], &[0xffc0_0000], &[0x7fff_ffff]], "0"), None);
    }

    #[test]
    fn each_kind_of_tolerance_covers_only_its_own_numbers() {
        let wrong = |name, tolerance| match name {
            "float" => compare(name, [&[0.0f32], &[100.0], &[102.0]], tolerance),
            _ => compare(name, [&[0u8], &[100], &[102]], tolerance),
        };
        let counts = |name| ["0.5", "1", "2", "+-2"].map(|it| wrong(name, it).unwrap().count);
        assert_eq!(["float", "uchar", "unknown"].map(counts), [[0, 1, 1, 0], [1, 1, 0, 0], [1; 4]]);
        for (expected, found) in [(1.0, f64::NAN), (f64::INFINITY, 1.0)] {
            let it = compare("double", [&[0.0], &[expected], &[found]], "0.9 +-1e300").unwrap();
            assert_eq!((it.count, it.largest_error), (1, None));
        }
        let whole = compare("ulong", [&[0], &[u64::MAX], &[u64::MAX - 1]], "0.5").unwrap();
        assert_eq!((whole.count, whole.largest_error), (1, Some(1.0)));
    }

    #[test]
    fn memory_may_end_inside_a_number() {
        let cut = compare("int", [&[0u8; 5], &[0; 5], &[0, 0, 0, 0, 1]], "").unwrap();
        assert_eq!(cut.first_index, Some(1));
    }

    #[test]
    fn the_same_elements_in_another_order_are_recognised() {
        let is_rearranged =
            |found| compare("int", [&[0; 3], &[1, 2, 3], found], "").unwrap().is_rearranged;
        assert_eq!([is_rearranged(&[3, 1, 2]), is_rearranged(&[3, 1, 1])], [true, false]);
    }
}
