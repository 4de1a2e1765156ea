//! The parts of a replay that call no driver.

// Each module imports only from those above it.
mod element;
mod local_sizes;
mod pieces;
mod ptx;
mod recipe;

mod declared;
mod habits;
mod tolerance;

mod scan;

mod compare;

mod outcome;
mod poison;
mod rounding;

mod counting;
mod experiments;
mod updates;

pub use self::compare::{Difference, Expectation};
pub use self::counting::{Counter, Counts, Line};
pub use self::declared::{Declared, open_capture};
pub use self::element::Element;
pub use self::experiments::{Experiment, seeded};
pub use self::habits::{Habits, floats_in};
pub use self::local_sizes::{GroupLimits, along_three_axes};
pub use self::outcome::{Duel, Local, Outcome, Parameter, Times, Verdict};
pub use self::poison::Probe;
pub use self::ptx::{Grid, Module};
pub use self::recipe::{CAPTURED, Changes, Recipe, Source};
pub use self::rounding::{Doubts, shake};
pub use self::tolerance::{Limits, Tolerance};
pub use self::updates::{notes_for, source_with_notes};
