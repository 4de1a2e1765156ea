//! The remedies for a gate that fails, which few drivers survive by themselves.
//!
//! | Module | When it acts |
//! | --- | --- |
//! | `route` | Before the failure: a held command goes to the driver in a way that can be failed safely |
//! | `unmap` | Before the failure: a dropped guard's unmap stays out of a gate's reach |
//! | `stack` | During the failure: the driver gets room to fail thousands of commands |
//! | `repair` | Afterwards: a queue that has lost its order gets it back |
//! | `kept_events` | Afterwards: failed events live for as long as the driver may touch them |

pub(super) mod kept_events;
mod repair;
pub(super) mod route;
mod stack;
mod unmap;
