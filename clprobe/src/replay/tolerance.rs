//! How far a number may be from the right one.

use std::str::FromStr;

use cl_source::built_in::Scalar;
use serde::{Deserialize, Serialize};

use super::element::{Field, Meaning, Number};

const FOR_FLOATS: f64 = 1e-5;

/// One value of `--tolerance`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tolerance {
    /// A share of a floating-point number's size, or of the range of a pixel's channel.
    Relative(f64),
    /// A difference between whole numbers. It leaves floating-point numbers as strict as they were.
    Whole(f64),
    /// A difference between numbers of any type.
    Absolute(f64),
}

impl Tolerance {
    /// Whether the tolerance is below a float's default, so that the user wants to see rounding too.
    pub fn is_strict(&self) -> bool {
        matches!(self, Self::Relative(size) if *size < FOR_FLOATS)
    }
}

impl FromStr for Tolerance {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let absolute = text.strip_prefix("+-").or(text.strip_prefix('±'));
        let size = absolute.unwrap_or(text).trim().parse::<f64>().ok();
        match size.filter(|size| size.is_finite() && *size >= 0.0) {
            Some(size) if absolute.is_some() => Ok(Self::Absolute(size)),
            Some(size) if size >= 1.0 => Ok(Self::Whole(size)),
            Some(size) => Ok(Self::Relative(size)),
            None => Err("write a number such as 1e-4 (relative), 2 (for whole numbers) or +-0.01"),
        }
    }
}

/// The limits for the numbers of one field.
pub struct Limits {
    pub relative: f64,
    pub absolute: f64,
    /// The median size of the field's results.
    pub typical: f64,
    /// A few units in the last place of the field's type, as a share of a number.
    pub rounding: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fit {
    Within,
    /// The error is too large for this number, and small for a typical result. A sum that cancels
    /// out has such an error. Holds the relative error as a multiple of the tolerance.
    Excused(f64),
    Wrong,
}

impl Limits {
    /// Of two tolerances of one kind, the later counts.
    pub fn new(field: &Field, tolerances: &[Tolerance], typical: f64) -> Self {
        // The default tolerances allow for sums in another order, but not for a narrower type.
        let (mut relative, epsilon) = match field.scalar {
            Scalar::Half => (1e-2, half::f16::EPSILON.into()),
            Scalar::Double => (1e-12, f64::EPSILON),
            _ => (FOR_FLOATS, f32::EPSILON.into()),
        };
        let (mut whole, mut absolute) = (0.0, 0.0);
        for tolerance in tolerances {
            match *tolerance {
                Tolerance::Relative(size) => relative = size,
                Tolerance::Whole(size) => whole = size,
                Tolerance::Absolute(size) => absolute = size,
            }
        }
        let absolute = match field.meaning {
            Meaning::Bits => 0.0,
            Meaning::Number if field.scalar.is_float() => absolute,
            Meaning::Number => absolute.max(whole),
            Meaning::Fraction => absolute.max(whole).max(relative * field.largest_whole() as f64),
        };
        Self { relative, absolute, typical, rounding: 4.0 * epsilon }
    }

    pub fn judge(&self, expected: Number, found: Number) -> Fit {
        let error = expected.distance(found);
        match expected {
            _ if error <= self.absolute => Fit::Within,
            _ if error.is_infinite() => Fit::Wrong,
            Number::Real(real) if error <= self.relative * real.abs() => Fit::Within,
            Number::Real(real) if error <= self.relative * self.typical => {
                Fit::Excused(error / (self.relative * real.abs()))
            }
            _ => Fit::Wrong,
        }
    }

    /// Whether [`judge_step`](Self::judge_step) surely finds a number within the limits, and written. This
    /// has no branch, and does not depend on the typical result.
    #[inline]
    pub fn is_plainly_within(&self, start: f64, expected: f64, found: f64) -> bool {
        let (error, size) = ((expected - found).abs(), expected.abs());
        let fits_step = (error <= self.rounding * size) | (error <= (expected - start).abs() / 8.0);
        (error <= self.relative * size) & fits_step & (found != start) & (size < f64::INFINITY)
    }

    /// Judges a number that the launch has changed from `start`. A simulation's step may be smaller than
    /// the tolerance. So it must be made, and an error of over an eighth of it is excused at best.
    pub fn judge_step(&self, start: Number, expected: Number, found: Number) -> Fit {
        let (fit, step, error) =
            (self.judge(expected, found), start.distance(expected), expected.distance(found));
        let Number::Real(real) = expected else { return fit };
        match fit {
            _ if step.min(error) <= (self.rounding * real.abs()).max(self.absolute) => fit,
            _ if found == start => Fit::Wrong,
            Fit::Within if error > step / 8.0 => Fit::Excused(8.0 * error / step),
            _ => fit,
        }
    }
}

/// Counts a field's excused numbers, to tell whether rounding can explain them.
///
/// Sums that cancel are spread evenly around zero. So of those that miss the tolerance, about one in
/// ten misses it tenfold, and one in a hundred a hundredfold. A bug has no such pattern.
#[derive(Default)]
pub struct Excused {
    /// How many miss the tolerance by at least 1, 10, 100 times, and so on.
    by_factor: [usize; 7],
}

impl Excused {
    pub fn add(&mut self, factor: f64) {
        let steps = (factor.log10() as usize).saturating_add(1);
        self.by_factor.iter_mut().take(steps).for_each(|count| *count += 1);
    }

    /// Whether they are no more than a few among `written` results.
    pub fn are_few(&self, written: usize) -> bool {
        // A sum of 4,096 random terms, added in another order, misses in one result of 15.
        let shares = std::iter::successors(Some(written / 8), |most| Some(most / 10));
        let by_chance = (1 + written / 32).min(3);
        self.by_factor.iter().zip(shares).all(|(count, share)| *count <= share + by_chance)
    }
}
