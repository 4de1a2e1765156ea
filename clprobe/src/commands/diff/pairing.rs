//! Pairs each variant of the earlier profile with the same variant of the later one.

use std::collections::BTreeMap;

use cl_profile::Variant;

use super::runs::{Programs, Series};

/// A variant, and its series on each side. The variant names a program only if that was needed to tell
/// it from others.
pub type Pair = (Variant, [Series; 2]);

/// Pairs variants by their shape. If one shape has several programs, they are paired by their
/// hashes, or else by their options.
pub fn pair_variants(before: &Series, after: &Series) -> Vec<Pair> {
    let (mut pairs, mut later_shapes) = (Vec::new(), after.variants());
    for (shape, earlier) in before.variants() {
        let Some(later) = later_shapes.remove(&shape) else { continue };
        let mut sides = [earlier, later];
        if sides.iter().any(has_tie) {
            pairs.extend(take_pairs(&mut sides, |variant| variant.program.as_deref()));
            pairs.extend(take_pairs(&mut sides, |variant| variant.options.as_deref()));
        }
        if sides.iter().all(|side| !side.is_empty()) {
            pairs.push((shape, sides.map(|side| joined(side.into_values()))));
        }
    }
    pairs
}

/// The shapes that only one side has, each with an empty series for the other.
pub fn lone_shapes(before: &Series, after: &Series) -> Vec<Pair> {
    let mut sides = [before, after].map(Series::variants);
    let shapes = Vec::from_iter(sides.iter().flat_map(BTreeMap::keys).cloned());
    let lone = Vec::from_iter(
        shapes.into_iter().filter(|it| !sides.iter().all(|side| side.contains_key(it))),
    );
    let take = |shape: Variant| {
        let series = sides
            .each_mut()
            .map(|side| joined(side.remove(&shape).unwrap_or_default().into_values()));
        (shape, series)
    };
    lone.into_iter().map(take).collect()
}

/// Whether one run has two programs with this shape. A single program whose hash changes from run
/// to run does not count.
fn has_tie(programs: &Programs) -> bool {
    let mut runs = Vec::from_iter(programs.values().flat_map(|series| series.0.keys()));
    runs.sort();
    runs.windows(2).any(|pair| pair[0] == pair[1])
}

fn take_pairs(sides: &mut [Programs; 2], key: impl Fn(&Variant) -> Option<&str>) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for variant in Vec::from_iter(sides[1].keys().cloned()) {
        let alike = |side: &Programs| {
            Vec::from_iter(side.keys().filter(|it| key(it) == key(&variant)).cloned())
        };
        if sides.iter().all(|side| !alike(side).is_empty()) {
            let take =
                |side: &mut Programs| joined(alike(side).iter().filter_map(|it| side.remove(it)));
            let series = sides.each_mut().map(take);
            pairs.push((variant, series));
        }
    }
    pairs
}

fn joined(parts: impl Iterator<Item = Series>) -> Series {
    let mut whole = Series::default();
    parts.flat_map(|part| part.0).for_each(|(run, row)| whole.add(run, row));
    whole
}
