//! Runs work that calls a driver in a child process, which is this program again.

mod jobs;
mod noise;
mod path_variables;
mod protocol;
mod supervisor;
#[cfg_attr(unix, path = "system/unix.rs")]
#[cfg_attr(windows, path = "system/windows.rs")]
mod system;
mod worker;

pub use jobs::{
    Build, Criteria, CudaReplay, Inspection, KernelFacts, Locals, PlatformCount, PlatformIdentity,
    Prepared, Replay, Runs, Trial,
};
pub use protocol::{Job, Message, Object, Position, Skip, Step};
pub use supervisor::{Ending, Fault, Run, Supervisor};
pub use worker::serve_if_worker;
