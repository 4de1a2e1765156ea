//! Collecting commands from queues, and scopes from threads.

mod clock_schedule;
mod foreign;
pub(super) mod host;
mod known_rows;
mod profiler;
mod queue_log;
mod recorder;
mod scope;

pub use profiler::{Profiler, Recording};
pub(super) use scope::with_current_scope;
pub use scope::{Scope, ScopePath, scope, scoped};
