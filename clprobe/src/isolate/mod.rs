//! Runs work that calls a driver in a child process, which is this program again.

// Each module imports only from those above it.
mod job_data;
mod path_variables;
mod rerun;
#[cfg_attr(unix, path = "system/unix.rs")]
#[cfg_attr(windows, path = "system/windows.rs")]
mod system;

mod judge;
mod protocol;

mod channel;
mod noise;

mod jobs;
mod session;

mod supervisor;

mod worker;

pub use job_data::*;
pub use judge::{Judge, Subject};
pub use protocol::{Job, Message, Object, Skip, Step};
pub use rerun::*;
pub use session::{Ending, Fault, Session};
pub use supervisor::{NoAnswer, Run, Supervisor};
pub use worker::serve_if_worker;
