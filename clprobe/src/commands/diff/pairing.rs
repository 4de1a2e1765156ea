//! Pairs each variant of the earlier profile with the same variant of the later one.

use cl_profile::Variant;

use super::runs::{Programs, Series};

/// A variant, and its series on each side. The variant names a program only if that was needed to tell
/// it from others.
pub type Pair = (Variant, [Series; 2]);

pub struct Pairing {
    pub pairs: Vec<Pair>,
    /// The shapes that only one side has, each with an empty series for the other.
    pub lone: Vec<Pair>,
}

/// Pairs variants by their shape. If one shape has several programs, they are paired by their
/// hashes, or else by their options.
pub fn pair_variants(before: &Series, after: &Series) -> Pairing {
    let (mut pairs, mut lone, mut later_shapes) = (Vec::new(), Vec::new(), after.variants());
    let whole = |sides: [Programs; 2]| sides.map(|side| joined(side.into_values()));
    for (shape, earlier) in before.variants() {
        let Some(later) = later_shapes.remove(&shape) else {
            lone.push((shape, whole([earlier, Programs::new()])));
            continue;
        };
        let mut sides = [earlier, later];
        if sides.iter().any(has_tie) {
            pairs.extend(take_pairs(&mut sides, |variant| variant.program.as_deref()));
            pairs.extend(take_pairs(&mut sides, |variant| variant.options.as_deref()));
        }
        if sides.iter().all(|side| !side.is_empty()) {
            pairs.push((shape, whole(sides)));
        }
    }
    lone.extend(
        later_shapes.into_iter().map(|(shape, later)| (shape, whole([Programs::new(), later]))),
    );
    Pairing { pairs, lone }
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
