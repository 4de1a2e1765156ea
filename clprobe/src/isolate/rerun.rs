//! What `compare` and a worker that runs launch after launch say to each other.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::capture::Manifest;
use crate::replay::{Difference, Habits, Parameter, Recipe, Tolerance};

/// One of the program's launches, to be run again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rerun {
    /// Launches of one program have the same number.
    pub code: u64,
    /// A worker gets each code's recipe once.
    pub recipe: Option<Recipe>,
    /// The manifest's files of memory and code are not read.
    pub manifest: Manifest,
    pub blocks: Vec<Copies>,
    /// Each tolerance, with the name or index of its argument if it is not for all.
    pub tolerances: Vec<(Option<String>, Tolerance)>,
    /// Where the reference leaves its [`Evidence`].
    pub evidence: Evidence,
    pub purpose: Purpose,
}

/// One block of memory, as the program's device had it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Copies {
    /// Stays the same from launch to launch.
    pub id: u64,
    pub bytes: usize,
    /// Whether nothing had written to the block before the launch.
    pub is_unused: bool,
    pub before: Snapshot,
    pub after: Snapshot,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub file: PathBuf,
    /// A file is used again, and then has another version.
    pub version: u64,
}

/// The folder with two files for each block of a launch that differs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence(pub PathBuf);

impl Evidence {
    /// The reference's results.
    pub fn expected(&self, block: usize) -> PathBuf {
        self.0.join(format!("expected-{block}"))
    }

    /// The program's results, with each number that proves nothing replaced by the reference's.
    pub fn found(&self, block: usize) -> PathBuf {
        self.0.join(format!("found-{block}"))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Purpose {
    /// On the reference: judges the program's results.
    Compare {
        /// Whether the kernel may be run on changed inputs and in another order, which may crash it.
        may_experiment: bool,
        /// Whether an earlier launch of the kernel has differed, so that fewer experiments will do.
        has_differed: bool,
    },
    /// On the program's own device: checks that a difference is the launch's, and is steady.
    Confirm {
        found: Differing,
        /// Whether another command may have written the launch's buffers while it ran.
        may_overlap: bool,
    },
    /// Only runs the launch, for a tool that watches the worker.
    Show,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Judgement {
    Equal,
    /// The results differ by more than the tolerance, but rounding explains the differences.
    Rounding(Differing),
    Differs(Differing),
    /// The results differ, but so do those of one device.
    Unsteady(Differing),
    Unchecked(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Differing {
    /// There is at least one, and each has wrong elements.
    pub differences: Vec<Difference>,
    /// The parameters, with the types that their memory was compared as.
    pub parameters: Vec<Parameter>,
    pub habits: Habits,
    /// Whether the kernel asks about its work-group, whose size each driver has chosen for itself.
    pub is_local_chosen: bool,
}
