//! For `clprobe capture`: hands one launch to the tool, with its code and its memory.

// Each module imports only from those above it.
pub mod json;
mod recipes;
mod refusal;

mod code;
mod memory;
mod settings;
mod sweeper;

mod arguments;
mod piece;

mod copier;
mod description;

mod launch;

pub use self::code::{Embedded, PROGRAM_BINARIES, begin_build, origin_of_link, undo_build};
pub use self::copier::{Copier, PATIENCE_NS, Pace};
pub use self::description::{describe, waits_of};
pub use self::launch::{Launch, if_faulty, launch};
pub use self::memory::{Block, READ_ONLY, View, WRITE_ONLY, layout_of};
pub use self::recipes::{note_binary, noted_recipe, recipe_of};
pub use self::refusal::{Refusal, ask};
pub use self::settings::*;
