//! Runs work that calls a driver in a child process, which is this program again.

mod jobs;
mod path_variables;
mod protocol;
mod supervisor;
mod worker;

pub use jobs::{Build, Inspection, KernelFacts, PlatformCount, PlatformIdentity, Trial};
pub use protocol::{Job, Message, Object, Position, Skip, Step};
pub use supervisor::{Fault, Run, Supervisor};
pub use worker::serve_if_worker;
