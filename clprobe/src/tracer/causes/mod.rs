//! Says why a call failed, what a wait was waiting for, and what was running when a process ended.

// Each module imports only from those above it.
mod crash;
mod facts;
mod sentence;

mod gates;
mod kernels;
mod launches;
mod parameters;

mod refusal;

mod handles;
mod kernel_rules;
mod memory_rules;

mod witness;

pub use self::launches::RunningCommand;
pub use self::parameters::Sources;
pub use self::sentence::Sentence;
pub use self::witness::{Explanation, Surroundings, Witness};
