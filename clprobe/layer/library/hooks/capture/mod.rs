//! For `clprobe capture`: hands one launch to the tool, with its code and its memory.

// Each module imports only from those above it.
mod json;
mod refusal;

mod code;
mod memory;
mod settings;
mod sweeper;

mod arguments;
mod piece;

mod copier;

mod launch;

pub use self::code::{Embedded, begin_build, origin_of_link, undo_build};
pub use self::launch::launch;
pub use self::settings::*;
