//! Which variant of the later profile is which of the earlier one.

use cl_profile::Variant;

use super::runs::{Programs, Series};

pub struct Pair {
    /// It has a program only where that told it from others.
    pub variant: Variant,
    pub series: [Series; 2],
}

/// By shape. Only several programs of one shape are told apart, by their hash or else their options.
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
            pairs.push(Pair {
                variant: shape,
                series: sides.map(|side| joined(side.into_values())),
            });
        }
    }
    pairs
}

/// Whether a run has two programs. One whose hash changes from run to run is no tie.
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
            let series = sides
                .each_mut()
                .map(|side| joined(alike(side).iter().filter_map(|it| side.remove(it))));
            pairs.push(Pair { variant, series });
        }
    }
    pairs
}

fn joined(parts: impl Iterator<Item = Series>) -> Series {
    let mut whole = Series::default();
    parts.flat_map(|part| part.0).for_each(|(run, row)| whole.add(run, row));
    whole
}
