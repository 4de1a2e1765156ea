//! One quick pass over a field's numbers, which leaves only the doubtful ones to be judged.
//!
//! Two devices round most results differently, so this pass sees nearly every number of every launch.

use std::ops::Range;

use cl_source::built_in::Scalar;
use rayon::prelude::*;

use super::element::{Element, Field};
use super::tolerance::Limits;

#[derive(Default)]
pub struct Scan {
    /// The places of the numbers that differ, apart from those that are plainly within the tolerance.
    pub doubtful: Vec<usize>,
    /// How many numbers the launch changes.
    pub changed: usize,
    /// The largest error of those that are plainly within the tolerance, and that as a share of its number.
    pub largest: f64,
    pub largest_relative: f64,
}

/// The memory before the launch, as it should be after it, and as it is.
type Memories<'a> = [&'a [u8]; 3];

impl Scan {
    pub fn of(element: &Element, field: &Field, limits: &Limits, memories: Memories<'_>) -> Self {
        let (len, piece) = (memories[0].len(), element.piece_bytes());
        let part = |start: usize| {
            let bytes = start..len.min(start + piece);
            Self::of_part(Numbers { bytes, step: element.size, field, memories }, limits)
        };
        (0..len).into_par_iter().step_by(piece).map(part).reduce(Self::default, Self::join)
    }

    fn join(mut self, other: Self) -> Self {
        self.doubtful.extend(other.doubtful);
        Self {
            changed: self.changed + other.changed,
            largest: self.largest.max(other.largest),
            largest_relative: self.largest_relative.max(other.largest_relative),
            ..self
        }
    }

    fn of_part(numbers: Numbers<'_>, limits: &Limits) -> Self {
        match (numbers.field.scalar, numbers.field.scalar.size()) {
            (Scalar::Float, _) => numbers.scan(limits, |it| Some(f32::from_ne_bytes(it).into())),
            (Scalar::Double, _) => numbers.scan(limits, |it| Some(f64::from_ne_bytes(it))),
            (_, 1) => numbers.scan::<1>(limits, |_| None),
            (_, 2) => numbers.scan::<2>(limits, |_| None),
            (_, 4) => numbers.scan::<4>(limits, |_| None),
            _ => numbers.scan::<8>(limits, |_| None),
        }
    }
}

/// A field's numbers in some whole elements.
struct Numbers<'a> {
    bytes: Range<usize>,
    step: usize,
    field: &'a Field,
    memories: Memories<'a>,
}

impl Numbers<'_> {
    /// Each number has `N` bytes, which `real` reads if they are floating-point.
    fn scan<const N: usize>(&self, limits: &Limits, real: impl Fn([u8; N]) -> Option<f64>) -> Scan {
        let (mut scan, [start, expected, found]) = (Scan::default(), self.memories);
        let read = |memory: &[u8], at: usize| memory.get(at..)?.first_chunk::<N>().copied();
        for offset in &self.field.offsets {
            for at in (self.bytes.start + offset..self.bytes.end).step_by(self.step) {
                let (Some(start), Some(expected), Some(found)) =
                    (read(start, at), read(expected, at), read(found, at))
                else {
                    scan.doubtful.push(at);
                    continue;
                };
                scan.changed += usize::from(start != expected);
                let mut is_plain = expected == found;
                if let (Some(start), Some(expected), Some(found)) =
                    (real(start), real(expected), real(found))
                {
                    let (error, is_within) = (
                        (expected - found).abs(),
                        limits.is_plainly_within(start, expected, found),
                    );
                    is_plain |= is_within;
                    if is_within
                        & ((error > scan.largest)
                            | (error > scan.largest_relative * expected.abs()))
                    {
                        scan.largest = scan.largest.max(error);
                        scan.largest_relative = scan.largest_relative.max(error / expected.abs());
                    }
                }
                if !is_plain {
                    scan.doubtful.push(at);
                }
            }
        }
        scan
    }
}
