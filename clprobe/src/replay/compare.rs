//! How one argument's memory differs from what it should be.

use serde::{Deserialize, Serialize};

use super::element::{Element, Number};

/// The contents of one argument's memory to compare, in slices of equal length.
pub struct Comparison<'a> {
    pub before: &'a [u8],
    pub expected: &'a [u8],
    pub found: &'a [u8],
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
    /// How many elements are beyond the tolerance.
    pub count: usize,
    pub first_index: Option<usize>,
    /// The first number of that element that is beyond the tolerance.
    pub expected: Option<String>,
    pub found: Option<String>,
    /// `None` if only one side is finite.
    pub largest_error: Option<f64>,
    /// What the tolerance bounds. Whole numbers have none.
    pub largest_relative_error: Option<f64>,
}

impl Comparison<'_> {
    /// Whole numbers must be equal whatever the tolerance. Any two NaNs count as equal.
    pub fn run(&self, element: &Element, tolerance: Option<f64>) -> Option<Difference> {
        let tolerance = tolerance.unwrap_or(element.usual_tolerance());
        let floor = element.full_scale().unwrap_or_else(|| self.typical_result(element));
        let pairs = self.expected.chunks(element.size()).zip(self.found.chunks(element.size()));
        let mut difference = Difference {
            element: element.name.clone(),
            elements: pairs.len(),
            ..Difference::default()
        };
        let (mut largest, mut largest_relative) = (0.0f64, 0.0f64);
        for (index, (expected, found)) in pairs.enumerate().filter(|(_, (a, b))| a != b) {
            let mut first_wrong = None;
            for pair in element.lanes(expected).zip(element.lanes(found)) {
                let (error, relative) = errors(pair, floor);
                largest = largest.max(error);
                largest_relative = largest_relative.max(relative.unwrap_or(0.0));
                if relative.map_or(error > 0.0, |relative| relative > tolerance) {
                    first_wrong.get_or_insert(pair);
                }
            }
            let Some((expected, found)) = first_wrong else { continue };
            if difference.count == 0 {
                difference.first_index = Some(index);
                (difference.expected, difference.found) =
                    (Some(element.show(expected)), Some(element.show(found)));
            }
            difference.count += 1;
        }
        let known = |error: f64| (error.is_finite() && error > 0.0).then_some(error);
        let (largest_error, largest_relative_error) = (known(largest), known(largest_relative));
        (largest > 0.0).then_some(Difference {
            largest_error,
            largest_relative_error,
            ..difference
        })
    }

    /// The median size of the numbers that the launch wrote. A sum that cancels out has the rounding
    /// errors of its terms, so its error is measured against this.
    fn typical_result(&self, element: &Element) -> f64 {
        const MOST_SAMPLES: usize = 1 << 16;
        let pairs = self.expected.chunks(element.size()).zip(self.before.chunks(element.size()));
        let written = pairs.filter(|(after, before)| after != before);
        // An odd step does not keep to one column of a matrix.
        let samples = written.clone().step_by((written.count() / MOST_SAMPLES) | 1);
        let sizes = samples.flat_map(|(after, _)| element.lanes(after)).filter_map(|it| match it {
            Number::Real(real) if real.is_normal() => Some(real.abs()),
            _ => None,
        });
        let mut sizes = Vec::from_iter(sizes);
        sizes.sort_by(f64::total_cmp);
        // Most may be a mark such as FLT_MAX, beside which any error would be small.
        sizes.dedup();
        sizes.get(sizes.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
    }
}

/// The absolute and the relative error of a pair of numbers.
fn errors(pair: (Number, Number), floor: f64) -> (f64, Option<f64>) {
    match pair {
        (Number::Real(a), Number::Real(b)) if a == b || a.is_nan() && b.is_nan() => (0.0, None),
        (Number::Real(a), Number::Real(b)) if a.is_finite() && b.is_finite() => {
            ((a - b).abs(), Some((a - b).abs() / a.abs().max(floor)))
        }
        (Number::Whole(a), Number::Whole(b)) => (a.abs_diff(b) as f64, None),
        _ => (f64::INFINITY, Some(f64::INFINITY)),
    }
}

#[cfg(test)]
mod tests {
    use cl_runtime::bytemuck::{Pod, cast_slice};

    use super::*;

    fn compare<T: Pod>(
        name: &str,
        [before, expected, found]: [&[T]; 3],
        tolerance: Option<f64>,
    ) -> Option<Difference> {
        let [before, expected, found] = [before, expected, found].map(cast_slice);
        Comparison { before, expected, found }.run(&Element::named(name).unwrap(), tolerance)
    }

    #[test]
    fn a_difference_has_its_count_its_first_element_and_its_largest_error() {
        let (expected, found) = ([1.0f32, 2.0, 4.0, 4.0, 8.0, 8.0], [1.0, 2.0, 4.0, 5.0, 6.0, 8.5]);
        let difference = compare("float2", [&[0.0; 6], &expected, &found], None).unwrap();
        assert_eq!(
            (difference.elements, difference.count, difference.first_index),
            (3, 2, Some(1))
        );
        assert_eq!([difference.expected.unwrap(), difference.found.unwrap()], ["4.0", "5.0"]);
        assert_eq!(
            (difference.largest_error, difference.largest_relative_error),
            (Some(2.0), Some(0.25))
        );
        assert_eq!(compare("float2", [&[0.0; 6], &expected, &found], Some(0.25)).unwrap().count, 0);
    }

    #[test]
    fn a_sum_that_cancels_is_judged_by_the_other_results_and_not_by_untouched_memory() {
        let before = [0.0f32, 0.0, 0.0, 1e30, 1e30, 1e30, 1e30];
        let with_third = |third| [100.0, -90.0, third, 1e30, 1e30, 1e30, 1e30];
        let count = |third| {
            compare("float", [&before, &with_third(1e-6), &with_third(third)], None).unwrap().count
        };
        assert_eq!([count(-1e-4), count(1e-2)], [0, 1]);
    }

    #[test]
    fn a_mark_that_fills_most_of_the_results_hides_no_error() {
        let with_first = |first| [first, f32::MAX, f32::MAX, f32::MAX];
        let wrong = compare("float", [&[0.0; 4], &with_first(1.0), &with_first(-12345.0)], None);
        assert_eq!(wrong.unwrap().count, 1);
    }

    #[test]
    fn padding_the_sign_of_zero_and_the_bits_of_a_nan_are_no_difference() {
        let (expected, found) =
            ([0.0, f32::NAN, f32::INFINITY, 1.0], [-0.0, -f32::NAN, f32::INFINITY, 2.0]);
        assert_eq!(compare("float3", [&[0.0; 4], &expected, &found], Some(0.0)), None);
    }

    #[test]
    fn no_tolerance_covers_a_nan_or_a_whole_number() {
        let nan = compare("double", [&[0.0], &[1.0], &[f64::NAN]], Some(1e300)).unwrap();
        assert_eq!((nan.count, nan.largest_error), (1, None));
        let whole = compare("ulong", [&[0], &[u64::MAX], &[u64::MAX - 1]], Some(0.5)).unwrap();
        assert_eq!((whole.count, whole.largest_error), (1, Some(1.0)));
        assert_eq!(
            compare("int", [&[0u8; 5], &[0; 5], &[0, 0, 0, 0, 1]], None).unwrap().first_index,
            Some(1)
        );
    }
}
