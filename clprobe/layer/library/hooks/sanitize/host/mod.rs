//! The checks of the host's calls: races between commands, mapped memory, the host memory of
//! transfers, and released objects.
//!
//! The checks see each call as the program makes it, before any other part of the layer. So the layer's
//! own commands and waits give the program no order that it lacks.

// Each module imports only from those above it.
mod fault;
mod order;
mod ranges;
mod request;

mod lives;
mod memories;

mod conflicts;
mod footprint;
mod transfers;

mod state;

mod callbacks;
mod released;

mod launches;
mod objects;

mod commands;

mod watch;

pub use self::callbacks::{is_callback_running, set_callback};
pub use self::launches::*;
pub use self::memories::{Memory, Written};
pub use self::watch::{is_on, watch};
