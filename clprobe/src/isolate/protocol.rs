//! What the tool and a worker say to each other: one line of JSON each.

use std::fmt;

use cl_runtime::PropertyMap;
use serde::{Deserialize, Serialize};

use super::job_data::{OwnRuns, Position, Prepared, Probing, Replay, Study};
use super::rerun::Judgement;
use crate::drivers::Loader;
use crate::replay::Outcome;

/// The argument that makes this program a worker.
pub const WORKER: &str = "--as-worker";

/// Starts each message, because a preloaded library can print before the worker runs.
pub const MARK: &str = "\u{1}clprobe ";

/// A pair of marker lines on the worker's stderr. The output between them is not shown to the user.
pub const QUIET: [&str; 2] = ["\u{1}clprobe quiet", "\u{1}clprobe loud"];

/// The step in which a worker waits for a user's kernel.
pub const RUNNING: &str = "running the kernel";

#[derive(Debug, Serialize, Deserialize)]
pub enum Job {
    /// Reads everything, and then tries each listed driver that the loader has not loaded.
    Report { skips: Vec<Skip> },
    /// Only starts the drivers and their devices.
    Load,
    /// Counts each platform's devices, and answers with a `PlatformCount` for each.
    Count,
    /// Opens one driver's library directly, the way `loader` would. Answers with an `Inspection`.
    Inspect { library: String, loader: Loader },
    /// Runs a small kernel, and answers with a `Trial`.
    Exercise { device: Position },
    /// Builds a user's source, with `folder` as the current one. Answers with a `Build`.
    Build { device: Position, source: String, options: String, folder: String },
    /// Runs the captured code, to learn what a replay can be held to.
    Study(Box<Study>),
    /// Runs a captured launch.
    Replay(Box<Replay>),
    /// Tries variants of a captured launch. Sends a `Done` once it has a context. Then it reads an
    /// [`Order`](super::Order) from each further line, and ends its answer with a `Done`.
    Measure(Box<Replay>),
    /// Counts what each line of a captured kernel does, and answers with its `Counts`. `is_long` is whether
    /// one work-item may move 4 GiB in the launch's time.
    Lines { job: Box<Replay>, is_long: bool },
    /// Reads a [`Rerun`](super::Rerun) from each further line, and answers it with a `Judged` and a `Done`.
    Rerun { device: Position },
    /// Runs a captured launch through the CUDA driver, with what its replay through OpenCL has told.
    CudaReplay { job: Box<Replay>, prepared: Prepared, has_opencl_results: bool },
}

impl Job {
    /// Whether the job is the run of a kernel that the user asked for. Such a worker's output is shown, and it must
    /// exit normally, because a tool that it runs under writes its report at exit.
    pub fn runs_users_kernel(&self) -> bool {
        matches!(self, Self::Replay(_) | Self::CudaReplay { .. })
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    /// What the worker is about to do, and so what a crash or a hang is blamed on.
    Step(Step),
    Host(PropertyMap),
    Loader(Loader),
    /// The path of each platform's driver library, where it can be found out.
    Platforms(Vec<Option<String>>),
    Properties(Object, PropertyMap),
    DevicesRefused {
        platform: usize,
        error: String,
    },
    NotLoaded {
        library: String,
        error: String,
    },
    /// The result, as JSON, of a job that has only one.
    Answer(String),
    NotBuilt {
        status: String,
        log: String,
    },
    OwnRuns(OwnRuns),
    Probing {
        argument: usize,
        progress: Probing,
    },
    Prepared(Prepared),
    Tried(Outcome),
    /// Why a variant cannot get the checks of bounds, or those for races.
    NoCheck(String),
    /// A launch has run as it is, and now runs on changed inputs or in another order.
    Experimenting,
    Judged(Judgement),
    /// The job ended early, with this error.
    Failed(String),
    Done,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Step {
    #[default]
    Loader,
    Drivers,
    Devices {
        platform: usize,
    },
    Query {
        object: Object,
        id: u32,
    },
    /// Any other step, in words such as "building a kernel". A step that compiles gets a longer
    /// timeout.
    Doing {
        what: String,
        compiles: bool,
    },
}

/// A step that crashed or hung a worker, and that later workers skip.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skip {
    pub step: Step,
    pub reason: String,
    /// Whether the object's later queries are skipped too.
    pub is_final: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Object {
    Platform(usize),
    Device(Position),
}

impl Object {
    pub fn platform(self) -> usize {
        let (Self::Platform(platform) | Self::Device(Position { platform, .. })) = self;
        platform
    }
}

/// Completes "the driver crashed ...".
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Loader | Self::Drivers => f.write_str("on load"),
            Self::Devices { platform } => write!(f, "in clGetDeviceIDs of platform {platform}"),
            Self::Doing { what, .. } => write!(f, "while {what}"),
            Self::Query { object, id } => {
                let query = cl_runtime::info::all().find(|query| query.id == *id);
                write!(f, "on {} of ", query.map_or("a query", |query| query.key))?;
                match object {
                    Object::Platform(platform) => write!(f, "platform {platform}"),
                    Object::Device(position) => write!(f, "device {position}"),
                }
            }
        }
    }
}
