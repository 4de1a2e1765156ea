//! Tells the differences that rounding explains from those that it does not.
//!
//! A fixed tolerance cannot: a sum that cancels, or a float that becomes a whole number, turns the last
//! place of an input into any size of error. So the reference runs again with its floating-point inputs
//! changed in their last places, and with its built-in functions as wrong as they may be. A result that
//! then moves as far as it differs proves nothing.

use super::compare::{Expectation, Mismatch};
use super::element::{Element, Field, Meaning, Number};
use super::tolerance::Fit;

/// An input changes by up to this many units in its last place, which is the most that the specification
/// allows a built-in function of full precision.
const UNITS: f64 = 16.0;

/// An error may be this many times as large as the move that explains it.
const MARGIN: f64 = 4.0;

/// Chance does not flip this many whole numbers, all in one direction.
const MOST_ON_ONE_SIDE: usize = 16;

/// The numbers of one argument that differ by more than the tolerance, and that nothing explains yet.
pub struct Doubts<'a> {
    right: Expectation<'a>,
    /// The results that are judged, with each explained number replaced by the expected one.
    pub found: Vec<u8>,
    open: Vec<(&'a Field, Vec<Doubt>)>,
}

struct Doubt {
    at: usize,
    error: f64,
    is_above: bool,
}

impl<'a> Doubts<'a> {
    /// Explains at once what the specification allows. `looseness` is that of the kernel's habits.
    pub fn new(right: Expectation<'a>, found: &[u8], looseness: f64) -> Self {
        let mut doubts = Self { right, found: found.to_vec(), open: Vec::new() };
        for field in &right.element.fields {
            let scan = right.scan(field, found);
            let limits = right.limits_among(field, scan.changed);
            let typical = right.typical_result(field, scan.changed);
            let mismatches = || right.mismatches(field, &limits, &scan, found);
            let is_allowed = |Mismatch { expected, found, .. }: &Mismatch| {
                let error = expected.distance(*found);
                match (*expected, *found, field.meaning) {
                    (Number::Real(expected), Number::Real(found), _) => {
                        // No image holds doubles.
                        let looseness = if field.scalar.size() < 8 { looseness } else { 0.0 };
                        is_flushed(field, expected, found)
                            || (error.is_finite()
                                && error <= looseness * expected.abs().max(typical))
                    }
                    (.., Meaning::Fraction) => error <= looseness * field.largest_whole() as f64,
                    _ => false,
                }
            };
            let mut open = Vec::new();
            for it in mismatches().filter(|it| it.fit != Fit::Within || it.is_untouched) {
                match is_allowed(&it) {
                    true => field.write(&mut doubts.found, it.at, it.expected),
                    false => open.push(Doubt {
                        at: it.at,
                        error: it.expected.distance(it.found),
                        is_above: it.found > it.expected,
                    }),
                }
            }
            doubts.open.push((field, open));
        }
        doubts
    }

    /// Whether the results are still wrong.
    pub fn remain(&self) -> bool {
        self.right.difference(&self.found).is_some_and(|it| it.count > 0)
    }

    /// Learns from the reference's results for shaken inputs, and gives how many numbers they explain.
    pub fn explain(&mut self, shaken: &[u8]) -> usize {
        let (right, mut explained) = (self.right, 0);
        for (field, open) in
            self.open.iter_mut().filter(|(field, _)| field.meaning != Meaning::Bits)
        {
            // Few whole numbers are near enough to a half to flip, and each run flips others.
            let [below, above] = [false, true].map(|side| {
                open.iter().filter(|it| it.error == 1.0 && it.is_above == side).count()
            });
            let has_flips = !field.scalar.is_float()
                && (below.min(above) > 0 || (1..MOST_ON_ONE_SIDE).contains(&(below + above)))
                && MARGIN * right.scan(field, shaken).doubtful.len() as f64
                    >= (below + above) as f64;
            open.retain(|&Doubt { at, error, .. }| {
                let expected = field.read(right.expected, at);
                let moved = expected.distance(field.read(shaken, at));
                // A result that stops being finite says nothing about the size of a finite error.
                let is_explained = (error <= MARGIN * moved
                    && error.is_finite() == moved.is_finite())
                    || (has_flips && error == 1.0);
                if is_explained {
                    field.write(&mut self.found, at, expected);
                    explained += 1;
                }
                !is_explained
            });
        }
        explained
    }
}

/// A device may flush a subnormal float or half to zero.
fn is_flushed(field: &Field, one: f64, other: f64) -> bool {
    let least_normal = match field.scalar.size() {
        2 => half::f16::MIN_POSITIVE.into(),
        4 => f32::MIN_POSITIVE.into(),
        _ => 0.0,
    };
    (one == 0.0 || other == 0.0) && (one + other).abs() < least_normal
}

/// Changes the last places of the floating-point numbers in `memory`, and says whether it has any. A round
/// number, such as an index or a half, stays: it is exact on every device, and may sit on a boundary.
pub fn shake(
    element: &Element,
    memory: &mut [u8],
    looseness: f64,
    random: &mut fastrand::Rng,
) -> bool {
    let mut has_any = false;
    for field in element.fields.iter().filter(|field| field.scalar.is_float()) {
        let (unit, round_bits) = match field.scalar.size() {
            2 => (f64::from(half::f16::EPSILON) / 8.0, 46),
            4 => (f32::EPSILON.into(), 36),
            _ => (f64::EPSILON, 20),
        };
        let is_double = field.scalar.size() == 8;
        let most = (UNITS * unit).max(if is_double { 0.0 } else { looseness / 16.0 });
        for at in element.places(field, memory.len()) {
            if let Number::Real(real) = field.read(memory, at)
                && (1e-30..1e30).contains(&real.abs())
                && real.to_bits().trailing_zeros() < round_bits
                && real.fract() != 0.0
            {
                let factor = 1.0 + most * (2.0 * random.f64() - 1.0);
                field.write(memory, at, Number::Real(real * factor));
                has_any = true;
            }
        }
    }
    has_any
}

#[cfg(test)]
mod tests {
    use cl_runtime::bytemuck::{Pod, cast_slice, cast_slice_mut};

    use super::*;

    /// Whether doubts remain about `found`, after the reference has given `shaken`.
    fn remain<T: Pod>(name: &str, [expected, found, shaken]: [&[T]; 3], looseness: f64) -> bool {
        let (element, expected) = (&Element::named(name).unwrap(), cast_slice(expected));
        let right =
            Expectation { element, tolerances: &[], start: &vec![7; expected.len()], expected };
        let mut doubts = Doubts::new(right, cast_slice(found), looseness);
        doubts.explain(cast_slice(shaken));
        doubts.remain()
    }

    #[test]
    fn a_result_is_explained_only_by_its_own_move() {
        assert!(!remain("long", [&[1000i64, 50], &[1100, 50], &[970, 50]], 0.0));
        assert!(remain("long", [&[1000i64, 50], &[1000, 52], &[970, 50]], 0.0));
        assert!(remain("float", [&[1.0f32], &[2.0], &[f32::INFINITY]], 0.0));
    }

    #[test]
    fn a_step_of_one_is_explained_if_others_flip_too() {
        assert!(!remain("uchar", [&[10u8, 20], &[11, 20], &[10, 19]], 0.0));
        assert!(remain("uchar", [&[10u8, 20], &[11, 20], &[10, 20]], 0.0));
        let shaken = Vec::from_iter([10; 20].into_iter().chain([11; 20]));
        let found = Vec::from_iter(shaken.iter().rev().copied());
        assert!(remain("uchar", [&[10u8; 40], &found, &shaken], 0.0));
    }

    #[test]
    fn a_linear_filter_and_flushed_numbers_are_allowed_for() {
        let is_wrong =
            |found: f32, looseness| remain("float", [&[1.0], &[found], &[1.0]], looseness);
        assert_eq!(
            [is_wrong(1.001, 0.0), is_wrong(1.001, 2e-3), is_wrong(1.01, 2e-3)],
            [true, false, true]
        );
        assert!(!remain("float", [&[1e-40f32], &[0.0], &[1e-40]], 0.0));
    }

    #[test]
    fn round_numbers_are_not_shaken() {
        let (original, random) = ([3.0f32, 0.5, 65535.0, 0.1], &mut fastrand::Rng::with_seed(1));
        let mut numbers = original;
        assert!(shake(
            &Element::named("float").unwrap(),
            cast_slice_mut(&mut numbers),
            0.0,
            random
        ));
        assert_eq!(numbers[..3], original[..3]);
        assert!(numbers[3] != 0.1 && (numbers[3] - 0.1).abs() < 3e-7);
    }
}
