//! Builds of a kernel that differ from it only in ways that OpenCL leaves to the device.

use std::fmt::Write;

use super::outcome::Local;
use super::recipe::Recipe;
use crate::capture::Manifest;

/// The built-in functions whose results need not be rounded correctly, by their number of arguments.
const INEXACT: [&str; 2] = [
    "acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt cos cosh cospi erf erfc exp exp2 exp10 expm1 length \
     lgamma log log10 log1p log2 normalize rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma",
    "atan2 atan2pi distance dot hypot pow pown powr rootn",
];

/// The functions that have a `native_` and a `half_` form, and those that have a `fast_` form.
const APPROXIMATE: [&str; 2] =
    ["cos exp exp2 exp10 log log10 log2 recip rsqrt sin sqrt tan", "divide powr"];
const FAST: [&str; 2] = ["length normalize", "distance"];

/// The approximations of these functions have an error that does not shrink with the result.
const WITH_ABSOLUTE_ERROR: [&str; 5] = ["cos", "log", "log10", "log2", "sin"];

const SEED_SHIFT: usize = 20;

const MIRROR: &str = "\
#define get_local_id(axis) (get_local_size(axis) - 1 - get_local_id(axis))
#define get_group_id(axis) (get_num_groups(axis) - 1 - get_group_id(axis))
#define get_global_id(axis) (2 * get_global_offset(axis) + get_global_size(axis) - 1 - get_global_id(axis))
";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Experiment {
    /// Each work-item takes the place of the one at the far end of the range, so that the work is done in
    /// the opposite order.
    Mirrored,
    /// Each inexact function is as wrong as it may be, and no product is fused with a sum. Each run has
    /// a [`seeded`] size, with which it errs in other directions.
    Inexact { dimensions: usize, is_relaxed: bool },
}

impl Recipe {
    /// `None` without a source.
    pub fn for_experiment(&self, experiment: Experiment) -> Option<Self> {
        let Self::Source { mut sources, link_options } = self.clone() else { return None };
        let prelude = match experiment {
            Experiment::Mirrored => MIRROR.to_owned(),
            Experiment::Inexact { dimensions, is_relaxed } => inexact(dimensions, is_relaxed),
        };
        for source in &mut sources {
            source.text.insert_str(0, &prelude);
            source.options = source.options.replace("-Werror", "");
        }
        Some(Self::Source { sources, link_options })
    }
}

/// The global size, offset and local size of a run of an `Inexact` build, in three dimensions. `None` if the
/// launch's own offset leaves no room for the seed.
pub fn seeded(
    manifest: &Manifest,
    local: &Local,
    seed: usize,
) -> Option<(Vec<usize>, Vec<usize>, Local)> {
    let filled = |sizes: &[usize], absent| {
        Vec::from_iter((0..3).map(|axis| *sizes.get(axis).unwrap_or(&absent)))
    };
    let mut offset = filled(manifest.offset.as_deref().unwrap_or_default(), 0);
    offset[2] = (offset[2] >> SEED_SHIFT == 0).then(|| offset[2] | seed << SEED_SHIFT)?;
    Some((filled(&manifest.global, 1), offset, local.as_deref().map(|it| filled(it, 1))))
}

fn inexact(dimensions: usize, is_relaxed: bool) -> String {
    let mut text =
        format!("#define __DIMENSIONS {dimensions}u\n#define __SEED_SHIFT {SEED_SHIFT}\n");
    text += include_str!("inexact.h");
    let kinds = [("", INEXACT), ("native_", APPROXIMATE), ("half_", APPROXIMATE), ("fast_", FAST)];
    for (prefix, lists) in kinds {
        for (list, parameters) in lists.iter().zip(["x", "x, y"]) {
            for function in list.split(' ') {
                let wrapper = match (
                    is_relaxed || !prefix.is_empty(),
                    WITH_ABSOLUTE_ERROR.contains(&function),
                ) {
                    (false, _) => "__INEXACT",
                    (true, false) => "__APPROXIMATE",
                    (true, true) => "__APPROXIMATE_NEAR_ZERO",
                };
                let define = |name: &str| {
                    format!("#define {name}({parameters}) {wrapper}({name}({parameters}))")
                };
                // PoCL's header has a macro for each function, which puts `_cl_` before its name.
                let name = format!("{prefix}{function}");
                let _ = writeln!(
                    text,
                    "#ifdef {name}\n{}\n#else\n{}\n#endif",
                    define(&format!("_cl_{name}")),
                    define(&name)
                );
            }
        }
    }
    text
}
