//! What the jobs take and give, as plain data that crosses the pipe between the tool and a worker.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use cl_runtime::PropertyMap;
use serde::{Deserialize, Serialize};

use crate::capture::Capture;
use crate::replay::{Difference, Local, Parameter, Recipe, Tolerance};

/// A device's place in the report, shown as `0.1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub platform: usize,
    pub device: usize,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.platform, self.device)
    }
}

/// Identifies a platform across workers, where its position depends on which other drivers are
/// loaded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlatformIdentity {
    pub name: String,
    pub library: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlatformCount {
    pub identity: PlatformIdentity,
    pub devices: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Inspection {
    /// The library cannot be loaded. Holds the dynamic linker's message.
    Unloadable(String),
    /// The library lacks the functions by which a loader finds a driver's platforms.
    NotADriver,
    Driver {
        path: String,
        platforms: u32,
    },
}

/// A kernel ran, and its results were right. This holds the time of its shortest run, or the
/// profiler's warnings if the timestamps are wrong.
pub type Trial = Result<Duration, String>;

#[derive(Debug, Serialize, Deserialize)]
pub struct Build {
    pub device: String,
    /// The status of the build, if it failed.
    pub error: Option<String>,
    pub log: String,
    pub kernels: Vec<KernelFacts>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct KernelFacts {
    pub name: String,
    /// Such as `kernel scale(global float* x, float by)`.
    pub signature: String,
    pub arguments: Vec<PropertyMap>,
    /// The register and spill counts, if the compiler reports them.
    pub registers: Option<Registers>,
    /// The kernel's work-group limits and memory use.
    #[serde(flatten)]
    pub on_device: PropertyMap,
}

/// The registers and spills of one work-item.
#[derive(Debug, Serialize, Deserialize)]
pub struct Registers {
    pub count: u64,
    pub spill_store_bytes: u64,
    pub spill_load_bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replay {
    pub capture: Capture,
    pub device: Position,
    pub recipe: Recipe,
    pub locals: Locals,
    pub standard: Standard,
    pub runs: Runs,
    /// The captured launch, if it is to be timed in turns with this one.
    pub original: Option<Variant>,
    /// Where to leave the PTX and the results, for a replay through CUDA.
    pub for_cuda: Option<PathBuf>,
}

/// A way to build and launch the captured kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variant {
    pub recipe: Recipe,
    pub global: Vec<usize>,
    pub local: Local,
}

impl Variant {
    pub fn as_captured(capture: &Capture) -> anyhow::Result<Self> {
        let (global, local) = (capture.manifest.global.clone(), capture.manifest.local.clone());
        Ok(Self { recipe: Recipe::as_captured(capture)?, global, local })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Locals {
    One(Local),
    All,
}

/// Sent before the first launch. An [`Outcome`](crate::replay::Outcome) follows for the first size.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prepared {
    pub locals: Vec<Local>,
    pub parameters: Vec<Parameter>,
    /// Whether the launch changes any number that is compared.
    pub has_evidence: bool,
    /// The device's UUID, by which CUDA finds it.
    pub uuid: Option<[u8; 16]>,
}

/// What a launch starts from, and what its results are held to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Standard {
    /// A file for each block of memory: the captured inputs, with any stale results poisoned.
    pub start: Vec<PathBuf>,
    /// A file for each block of memory, unless the captured launch never ended.
    pub expected: Option<Vec<PathBuf>>,
    /// The captured code's parameters, if that code could be built.
    pub parameters: Option<Vec<Parameter>>,
    /// The arguments that are not compared, because the captured code's own runs differ in them.
    pub unsteady: Vec<usize>,
    /// Each tolerance, with the name or index of its argument if it is not for all.
    pub tolerances: Vec<(Option<String>, Tolerance)>,
    /// An argument's name or index, and the type to compare it as.
    pub types: Vec<(String, String)>,
}

/// Runs the captured code, to learn what other code can be held to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Study {
    /// The launch to run. The local size that it asks for is used only if the device refuses the captured one.
    pub replay: Replay,
    /// Where to leave files of memory.
    pub folder: PathBuf,
    pub keeps_results: bool,
    /// The first argument to search for stale results. `None` searches none.
    pub first_probed: Option<usize>,
}

/// What the captured code's own runs gave.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OwnRuns {
    pub parameters: Vec<Parameter>,
    pub local: Local,
    /// The arguments whose results differ from run to run.
    pub unsteady: Vec<usize>,
    /// The differences of the other arguments from the captured results.
    pub differences: Vec<Difference>,
    /// A file for each block of memory, if the results were to be kept.
    pub results: Option<Vec<PathBuf>>,
}

/// The progress of a search for stale results in one argument.
#[derive(Debug, Serialize, Deserialize)]
pub enum Probing {
    Started,
    /// The launch writes to the argument, but only numbers that it holds already.
    WritesNoNews,
    /// The argument's block of memory is to start from this file.
    Poisoned {
        block: usize,
        file: PathBuf,
    },
}

/// What the tool tells a worker that tries variants.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Order {
    /// Answered with a `Tried` only if it fails.
    Build(Variant),
    /// Says what results are held to, once before the first run.
    HoldTo(Standard),
    Take(TrialStep),
}

/// The tool orders each step by itself, so that it can keep a timed one alone on the device.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum TrialStep {
    /// Runs the variant with checks of bounds and for races. Answered with a `Tried` only if it strays or races.
    CheckWinner,
    /// Checks only the bounds, and only if the kernel has local memory and nothing but the local size differs.
    CheckLocalSize,
    /// Runs the variant once. Answered with a `Tried` only if it fails.
    Run,
    /// Checks the results of the latest run. `was_right` is whether those of an earlier one were right.
    Check { was_right: bool },
    /// Answered with the times alone. It stops after one run if that takes longer than `cutoff_ns`.
    Time { cutoff_ns: Option<u64> },
}

/// How many timed runs follow the first.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Runs {
    Exactly(usize),
    /// As many of the usual number as fit.
    Within(Duration),
}
