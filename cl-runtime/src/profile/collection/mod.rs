//! Collecting commands from queues, and scopes from threads.

// Each module imports only from those above it.
mod clock_schedule;
pub(super) mod host;

mod recorder;
mod tracer;

#[cfg(feature = "tracing")]
mod spans;

mod scope;

mod known_rows;

mod queue_log;

mod profiler;

mod foreign;

pub use profiler::{Profiler, Recording};
pub(super) use scope::with_current_scope;
pub use scope::{Scope, ScopePath, scope, scoped};
