//! What has come of the launches so far, kernel by kernel.

use std::collections::{BTreeMap, BTreeSet};

use super::sanitizer::Finding;
use crate::isolate::{Differing, Judgement};
use crate::tracer::compare::Origin;

/// A cause may hold numbers that change, so a kernel keeps only this many apart.
const MOST_CAUSES: usize = 8;

#[derive(Default)]
pub struct Tally {
    pub kernels: BTreeMap<String, Kernel>,
    /// The name of each device of the program's, with that of its reference.
    pub devices: BTreeSet<(String, String)>,
    /// The words of `--tolerance` that have named no argument so far.
    pub idle_tolerances: BTreeSet<String>,
}

#[derive(Default)]
pub struct Kernel {
    pub launches: u64,
    pub differing: Option<Group<Differing>>,
    pub unsteady: Option<Group<Differing>>,
    pub rounding: Option<Group<Differing>>,
    pub unchecked: Vec<Group<String>>,
}

/// The launches of a kernel that had one outcome, with the details of the first.
pub struct Group<T> {
    pub first: Origin,
    pub details: T,
    pub findings: Vec<Finding>,
    pub launches: u64,
}

impl Tally {
    pub fn add(&mut self, origin: &Origin, judgement: Judgement, findings: Vec<Finding>) {
        let kernel = self.kernels.entry(origin.kernel.clone()).or_default();
        kernel.launches += 1;
        let (group, details) = match judgement {
            Judgement::Equal => return,
            Judgement::Rounding(it) => (&mut kernel.rounding, it),
            Judgement::Differs(it) => (&mut kernel.differing, it),
            Judgement::Unsteady(it) => (&mut kernel.unsteady, it),
            Judgement::Unchecked(cause) => {
                let same = kernel.unchecked.iter().position(|it| it.details == cause);
                match kernel.unchecked.get_mut(same.unwrap_or(MOST_CAUSES - 1)) {
                    Some(group) => group.launches += 1,
                    None => kernel.unchecked.push(Group {
                        first: origin.clone(),
                        details: cause,
                        findings,
                        launches: 1,
                    }),
                }
                return;
            }
        };
        let launches = group.as_ref().map_or(0, |it| it.launches) + 1;
        // A launch that a gate has held comes after later ones.
        let earlier = group.take().filter(|it| it.first.at <= origin.at);
        *group = Some(Group {
            launches,
            ..earlier.unwrap_or(Group { first: origin.clone(), details, findings, launches })
        });
    }
}
